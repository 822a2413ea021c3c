// SPDX-License-Identifier: GPL-2.0
/*
 * Only a task itself changes its list of return instances, and it frees entries
 * while they are still linked. It does so in four places: on its way back from
 * a breakpoint exception, in the system calls of the uprobe trampolines, in exec
 * and in exit. The last two have no user side. So the list is whole if current
 * has left user mode by an interrupt, a fault or any other system call.
 */
#include <linux/unistd.h>
#include <linux/uprobes.h>

#include "capture/return_probes.h"

#define X86_URETPROBE 335
#define X86_UPROBE 336

#ifdef CONFIG_UPROBES
static bool is_trampoline_call(int syscall)
{
#ifdef CONFIG_X86_64
	/* By number: kernels that lack the two calls have a gap there. */
	syscall &= ~__X32_SYSCALL_BIT;
	return syscall == X86_URETPROBE || syscall == X86_UPROBE;
#else
	return false;
#endif
}

static bool list_is_whole(const struct urs_sampling *sampling,
			  const struct urs_snapshot *snapshot,
			  const struct urs_user_regs *user)
{
	if (snapshot->task != current)
		return false;
	if (user->syscall >= 0)
		return !is_trampoline_call(user->syscall);
	if (urs_arch_entered_by_interrupt())
		return true;
	/* A uretprobe's own tracepoint has a user frame, but fires in the kernel. */
	return !snapshot->in_kernel &&
	       sampling->info.event != UREGSAMPLE_EVENT_TRACEPOINT;
}

bool urs_return_probes_put(const struct urs_sampling *sampling,
			   const struct urs_snapshot *snapshot,
			   const struct urs_user_regs *user,
			   struct urs_room *output)
{
	u64 *count = (u64 *)output->next;
	struct uregsample_return_probe *probes = (void *)(count + 1);
	const struct return_instance *instance;

	if (!current->utask || !list_is_whole(sampling, snapshot, user))
		return false;
	instance = current->utask->return_instances;
	if (!instance ||
	    (u8 *)(probes + UREGSAMPLE_MAX_RETURN_PROBES) > output->end)
		return false;
	for (*count = 0; instance && *count < UREGSAMPLE_MAX_RETURN_PROBES;
	     instance = instance->next)
		probes[(*count)++] = (struct uregsample_return_probe){
			.sp = instance->stack,
			.return_address = instance->orig_ret_vaddr,
		};
	output->next = (u8 *)(probes + *count);
	return true;
}
#else
bool urs_return_probes_put(const struct urs_sampling *sampling,
			   const struct urs_snapshot *snapshot,
			   const struct urs_user_regs *user,
			   struct urs_room *output)
{
	return false;
}
#endif
