// SPDX-License-Identifier: GPL-2.0
#include "unwind/arch/stubs.h"

#include <string.h>

/* The row that restores every register from a context at @context. */
static void set_context(const struct urs_arch *arch, struct urs_rule context,
			struct urs_row *row)
{
	const u8 *order = arch->signal_context;

	urs_row_init(row, URS_ROW_RULES);
	row->is_signal_frame = true;
	row->return_reg = arch->ip;
	row->cfa = context;
	for (int i = 0; !urs_row_has(row, arch->ip); i++)
		if (order[i] != URS_NO_REG)
			urs_row_set(row, order[i], URS_RULE_SAVED,
				    i * arch->word_size);
}

static void make_row(const struct urs_arch *arch, const struct urs_stub *stub,
		     struct urs_row *row)
{
	switch (stub->kind) {
	case URS_STUB_ROOT:
		urs_row_init(row, URS_ROW_ROOT);
		break;
	case URS_STUB_CLONE:
		urs_row_init(row, URS_ROW_MISSING);
		row->in_clone = true;
		break;
	case URS_STUB_SIGNAL:
		set_context(arch, urs_rule_register(arch->sp, stub->offset),
			    row);
		row->is_trampoline = true;
		break;
	case URS_STUB_SWITCH:
		set_context(arch, urs_rule_register(stub->base, stub->offset),
			    row);
		break;
	case URS_STUB_LINK:
		urs_row_init(row, URS_ROW_RULES);
		row->return_reg = arch->link;
		row->cfa = urs_rule_register(arch->sp, stub->offset);
		break;
	case URS_STUB_OTHER_STACK:
		urs_row_init(row, URS_ROW_MISSING);
		row->end = URS_END_OTHER_STACK;
		break;
	}
}

static bool stub_contains(const struct urs_stub *stub,
			  const struct urs_bytes *code, u64 address)
{
	for (u64 back = 0; back < stub->span; back++) {
		const u8 *bytes =
			urs_bytes_at(code, address - back, stub->size);

		if (bytes && !memcmp(bytes, stub->bytes, stub->size))
			return true;
	}
	return false;
}

bool urs_stub_find_row(const struct urs_arch *arch,
		       const struct urs_bytes *code, u64 address,
		       struct urs_row *row)
{
	for (const struct urs_stub *stub = arch->stubs; stub->bytes; stub++) {
		if (stub_contains(stub, code, address)) {
			make_row(arch, stub, row);
			return true;
		}
	}
	return false;
}
