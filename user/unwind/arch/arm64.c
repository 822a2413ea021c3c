// SPDX-License-Identifier: GPL-2.0
#include <elf.h>

#include "unwind/arch/machines.h"
#include "unwind/arch/stubs.h"

#define PAIR_SIZE 16

static const u8 columns[] = {
	0,  1,	2,  3,	4,  5,	6,  7,	8,  9,	10, 11, 12, 13, 14, 15, 16,
	17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32,
};

static const struct urs_stub stubs[] = {
	/* mov x8, #__NR_rt_sigreturn; svc #0 */
	{ URS_STUB_SIGNAL, URS_STUB_BYTES("\x68\x11\x80\xd2\x01\0\0\xd4"), 8,
	  312 },
	/* glibc's swapcontext: stp xzr, x30, [x0, #184]; adr x30, ... */
	{ URS_STUB_OTHER_STACK,
	  URS_STUB_BYTES("\x1f\xf8\x0b\xa9\x9e\x05\0\x10"), 188 },
	/* The head of a PLT, before and after: [bti c;] stp x16, x30, [sp, #-16]! */
	{ URS_STUB_LINK, URS_STUB_BYTES("\x5f\x24\x03\xd5\xf0\x7b\xbf\xa9"),
	  4 },
	{ URS_STUB_LINK, URS_STUB_BYTES("\xf0\x7b\xbf\xa9"), 4 },
	{ URS_STUB_LINK, URS_STUB_BYTES("\xf0\x7b\xbf\xa9"), 20, PAIR_SIZE },
	/* glibc: mov x8, #__NR_clone; svc #0; cmp x0, #0 */
	{ URS_STUB_CLONE,
	  URS_STUB_BYTES("\x88\x1b\x80\xd2\x01\0\0\xd4\x1f\0\0\xf1"), 16 },
	{},
};

static bool saves_link_above_cfa(const struct urs_row *row)
{
	const struct urs_rule *link = &row->rules[URS_ARM64_LR];

	return row->kind == URS_ROW_RULES && !row->is_signal_frame &&
	       urs_row_has(row, URS_ARM64_LR) && link->kind == URS_RULE_SAVED &&
	       link->value == 8 && row->cfa.kind == URS_RULE_REGISTER &&
	       (row->cfa.reg == URS_ARM64_SP || row->cfa.reg == URS_ARM64_FP);
}

/*
 * The CFI of glibc's lazy binding omits the two registers that the PLT pushed.
 * From its second instruction on, it saves the link register above the CFA,
 * which no correct CFI does.
 */
static void fix_lazy_binding(const struct urs_cfi_function *function,
			     struct urs_row *row)
{
	if (function->second_row && saves_link_above_cfa(function->second_row))
		*row = *function->second_row;
	if (!saves_link_above_cfa(row) || row->cfa.value > INT16_MAX)
		return;
	row->cfa.value += PAIR_SIZE;
	urs_for_each_reg(reg, row->has_rule)
		if (row->rules[reg].kind == URS_RULE_SAVED &&
		    row->rules[reg].value > INT16_MIN)
			row->rules[reg].value -= PAIR_SIZE;
	if (!row->cfa.value)
		row->has_rule = 0;
}

static void fix_cfi_row(const struct urs_arch *arch,
			const struct urs_cfi_function *function,
			struct urs_row *row)
{
	struct urs_row stub;

	fix_lazy_binding(function, row);
	if (!function->is_frameless ||
	    !urs_stub_find_row(arch, function->code, function->ip, &stub))
		return;
	/* The CFI of clone() is right for the parent, but also covers the child. */
	if (stub.in_clone)
		row->in_clone = true;
	else
		*row = stub;
}

const struct urs_arch urs_arch_arm64 = {
	.machine = URS_MACHINE_ARM64,
	.elf_machine = EM_AARCH64,
	.word_size = 8,
	.word_mask = UINT64_MAX,
	.ip = URS_ARM64_PC,
	.sp = URS_ARM64_SP,
	.fp = URS_ARM64_FP,
	.link = URS_ARM64_LR,
	.result = 0,
	.clone_stack = 1,
	.preserved = URS_REG_RANGE(19, URS_ARM64_FP) | BIT_ULL(URS_ARM64_SP),
	.exception_data = URS_REG_RANGE(0, 3),
	.nr_columns = ARRAY_SIZE(columns),
	.columns = columns,
	.direct_call_size = 4,
	.stack_alignment = 16,
	.entry_alignment = 4,
	.signs_addresses = true,
	.libunwind_uses_link = true,
	.signal_context = columns,
	.stubs = stubs,
	.decode = urs_arm64_decode,
	.preceding = urs_arm64_preceding,
	.fix_cfi_row = fix_cfi_row,
};
