// SPDX-License-Identifier: GPL-2.0
/* A uretprobe replaces a return address with that of the kernel's trampoline. */
#include "unwind/walk/walk.h"

#define MAX_PAGE_SIZE (64 * KIB)

/* The trampoline starts a page of its own, so no call can precede it. */
bool urs_walk_is_probe_trampoline(const struct urs_walker *walker, u64 ip)
{
	const struct urs_mapping *mapping;

	if (!ip || ip % (4 * KIB))
		return false;
	mapping = urs_space_find(walker->space, ip);
	return mapping && mapping->start == ip && !mapping->object &&
	       mapping->end - mapping->start <= MAX_PAGE_SIZE;
}

bool urs_walk_undo_probe(const struct urs_walker *walker, struct urs_regs *regs)
{
	const struct urs_user_state *state = walker->frame.state;
	const struct urs_arch *arch = walker->frame.arch;
	u64 entry_sp = regs->value[arch->sp] -
		       (arch->link == URS_NO_REG ? arch->word_size : 0);

	for (u32 i = 0; i < state->nr_return_probes; i++) {
		if (state->return_probes[i].sp == entry_sp) {
			regs->value[arch->ip] =
				state->return_probes[i].return_address;
			return true;
		}
	}
	return false;
}
