// SPDX-License-Identifier: GPL-2.0
#include <elf.h>

#include "unwind/arch/machines.h"
#include "unwind/arch/stubs.h"

static const u8 columns[] = {
	URS_X86_AX, URS_X86_CX, URS_X86_DX, URS_X86_BX, URS_X86_SP,
	URS_X86_BP, URS_X86_SI, URS_X86_DI, URS_X86_IP,
};

static const u8 signal_context[] = {
	URS_NO_REG, URS_NO_REG, URS_NO_REG, URS_NO_REG, URS_X86_DI,
	URS_X86_SI, URS_X86_BP, URS_X86_SP, URS_X86_BX, URS_X86_DX,
	URS_X86_CX, URS_X86_AX, URS_NO_REG, URS_NO_REG, URS_X86_IP,
};

static const struct urs_stub stubs[] = {
	/* pop %eax; mov $__NR_sigreturn, %eax; int $0x80 */
	{ URS_STUB_SIGNAL, URS_STUB_BYTES("\x58\xb8\x77\0\0\0\xcd\x80"), 1, 4 },
	{ URS_STUB_SIGNAL, URS_STUB_BYTES("\xb8\x77\0\0\0\xcd\x80"), 7, 0 },
	/* mov $__NR_rt_sigreturn, %eax; int $0x80 */
	{ URS_STUB_SIGNAL, URS_STUB_BYTES("\xb8\xad\0\0\0\xcd\x80"), 7, 160 },
	/* glibc's makecontext: lea (%esp,%ebx,4), %esp; cmpl $0, (%esp) */
	{ URS_STUB_ROOT, URS_STUB_BYTES("\x8d\x24\x9c\x83\x3c\x24\0"), 26 },
	/* glibc's clone3: int $0x80; test %eax, %eax; jz; pop %esi; pop %ebx */
	{ URS_STUB_CLONE, URS_STUB_BYTES("\xcd\x80\x85\xc0\x74\x09\x5e\x5b"),
	  6 },
	/* glibc's clone: int $0x80; pop %edi; pop %esi; pop %ebx; test %eax, %eax */
	{ URS_STUB_CLONE, URS_STUB_BYTES("\xcd\x80\x5f\x5e\x5b\x85\xc0"), 15 },
	{},
};

const struct urs_arch urs_arch_i386 = {
	.machine = URS_MACHINE_I386,
	.elf_machine = EM_386,
	.word_size = 4,
	.word_mask = UINT32_MAX,
	.ip = URS_X86_IP,
	.sp = URS_X86_SP,
	.fp = URS_X86_BP,
	.link = URS_NO_REG,
	.result = URS_X86_AX,
	.clone_stack = URS_NO_REG,
	.preserved = BIT_ULL(URS_X86_BX) |
		     URS_REG_RANGE(URS_X86_SI, URS_X86_SP),
	.exception_data = BIT_ULL(URS_X86_AX) | BIT_ULL(URS_X86_DX),
	.nr_columns = ARRAY_SIZE(columns),
	.columns = columns,
	.direct_call_size = 5,
	.stack_alignment = 4,
	.entry_alignment = 16,
	.signal_context = signal_context,
	.stubs = stubs,
	.decode = urs_x86_decode,
	.preceding = urs_x86_preceding,
};
