// SPDX-License-Identifier: GPL-2.0
#include <elf.h>

#include "unwind/arch/machines.h"
#include "unwind/arch/stubs.h"

#define SWAPCONTEXT_MIN_SIZE 200

static const u8 columns[] = {
	URS_X86_AX,  URS_X86_DX,  URS_X86_CX,  URS_X86_BX,  URS_X86_SI,
	URS_X86_DI,  URS_X86_BP,  URS_X86_SP,  URS_X86_R8,  URS_X86_R9,
	URS_X86_R10, URS_X86_R11, URS_X86_R12, URS_X86_R13, URS_X86_R14,
	URS_X86_R15, URS_X86_IP,
};

static const u8 signal_context[] = {
	URS_X86_R8,  URS_X86_R9,  URS_X86_R10, URS_X86_R11, URS_X86_R12,
	URS_X86_R13, URS_X86_R14, URS_X86_R15, URS_X86_DI,  URS_X86_SI,
	URS_X86_BP,  URS_X86_BX,  URS_X86_DX,  URS_X86_AX,  URS_X86_CX,
	URS_X86_SP,  URS_X86_IP,
};

static const struct urs_stub stubs[] = {
	/* mov $__NR_rt_sigreturn, %rax; syscall */
	{ URS_STUB_SIGNAL, URS_STUB_BYTES("\x48\xc7\xc0\x0f\0\0\0\x0f\x05"), 9,
	  40 },
	/* mov $__NR_rt_sigreturn, %eax; syscall */
	{ URS_STUB_SIGNAL, URS_STUB_BYTES("\xb8\x0f\0\0\0\x0f\x05"), 7, 40 },
	/* glibc's swapcontext: mov 0x80(%rdx), %rbx; mov 0x78(%rdx), %rbp */
	{ URS_STUB_SWITCH,
	  URS_STUB_BYTES("\x48\x8b\x9a\x80\0\0\0\x48\x8b\x6a\x78"), 35, 40,
	  URS_X86_DX },
	/* glibc's makecontext: mov %rbx, %rsp; mov (%rsp), %rdi; test %rdi, %rdi */
	{ URS_STUB_ROOT,
	  URS_STUB_BYTES("\x48\x89\xdc\x48\x8b\x3c\x24\x48\x85\xff"), 26 },
	/* musl's new thread: xor %ebp, %ebp; pop %rdi; call *%r9 */
	{ URS_STUB_ROOT, URS_STUB_BYTES("\x31\xed\x5f\x41\xff\xd1"), 15 },
	/* glibc: syscall; test %rax, %rax; jl */
	{ URS_STUB_CLONE, URS_STUB_BYTES("\x0f\x05\x48\x85\xc0\x7c"), 9 },
	/* musl: syscall; test %eax, %eax; jnz; xor %ebp, %ebp */
	{ URS_STUB_CLONE, URS_STUB_BYTES("\x0f\x05\x85\xc0\x75\x0f\x31\xed"),
	  6 },
	{},
};

/*
 * The CFI of swapcontext() describes no frame while the function moves to
 * another stack. Only long frameless functions are compared with the stubs,
 * because reading code costs a page fault.
 */
static void fix_cfi_row(const struct urs_arch *arch,
			const struct urs_cfi_function *function,
			struct urs_row *row)
{
	if (!function->is_return && function->is_frameless &&
	    function->size >= SWAPCONTEXT_MIN_SIZE)
		urs_stub_find_row(arch, function->code, function->ip, row);
}

const struct urs_arch urs_arch_x86_64 = {
	.machine = URS_MACHINE_X86_64,
	.elf_machine = EM_X86_64,
	.word_size = 8,
	.word_mask = UINT64_MAX,
	.ip = URS_X86_IP,
	.sp = URS_X86_SP,
	.fp = URS_X86_BP,
	.link = URS_NO_REG,
	.result = URS_X86_AX,
	.clone_stack = URS_NO_REG,
	.preserved = BIT_ULL(URS_X86_BX) |
		     URS_REG_RANGE(URS_X86_BP, URS_X86_SP) |
		     URS_REG_RANGE(URS_X86_R12, URS_X86_R15),
	.exception_data = BIT_ULL(URS_X86_AX) | BIT_ULL(URS_X86_DX),
	.nr_columns = ARRAY_SIZE(columns),
	.columns = columns,
	.direct_call_size = 5,
	.stack_alignment = 16,
	.entry_alignment = 16,
	.signal_context = signal_context,
	.stubs = stubs,
	.decode = urs_x86_decode,
	.preceding = urs_x86_preceding,
	.fix_cfi_row = fix_cfi_row,
};
