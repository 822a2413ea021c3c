// SPDX-License-Identifier: GPL-2.0
#include "cmd/uregsample/check/known_loop.h"

#include <sys/syscall.h>

/* In each of the two phases, register N has the phase's base + N. */
#define BASE_0 0x5a5a0000
#define BASE_1 0x3c3c0000

#define STRING(text) #text
#define NUMBER(macro) STRING(macro)

/* clang-format off */
#ifdef __aarch64__

#define KNOWN_REGS (BIT_ULL(30) - 1 - BIT_ULL(0) - BIT_ULL(8))

#define ARCH_MACROS \
	".macro set_registers base\n" \
	".irp n,1,2,3,4,5,6,7,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29\n" \
	"	ldr x\\n, =\\base + \\n\n" \
	".endr\n" \
	".endm\n" \
	".macro save_registers\n" \
	"	sub sp, sp, #96\n" \
	"	.cfi_adjust_cfa_offset 96\n" \
	".irp n,19,20,21,22,23,24,25,26,27,28,29\n" \
	"	str x\\n, [sp, #(\\n - 19) * 8]\n" \
	"	.cfi_rel_offset \\n, (\\n - 19) * 8\n" \
	".endr\n" \
	".endm\n" \
	".macro announce\n" \
	"	str x30, [x0]\n" \
	".endm\n" \
	".macro compute\n" \
	"	mov x0, #50\n" \
	"9:	subs x0, x0, #1\n" \
	"	b.ne 9b\n" \
	".endm\n" \
	".macro call_the_kernel\n" \
	"	mov x8, #" NUMBER(SYS_getppid) "\n" \
	"	svc #0\n" \
	".endm\n" \
	".macro go_to label\n" \
	"	b \\label\n" \
	"	.ltorg\n" \
	".endm\n"

#else

/* A system call changes ax, cx and r11. */
#define KNOWN_REGS \
	(BIT_ULL(URS_X86_BX) | BIT_ULL(URS_X86_DX) | BIT_ULL(URS_X86_SI) | \
	 BIT_ULL(URS_X86_DI) | BIT_ULL(URS_X86_BP) | \
	 (0xffULL << URS_X86_R8 & ~BIT_ULL(URS_X86_R11)))

#define ARCH_MACROS \
	".macro set_registers base\n" \
	"	mov $\\base + 1, %rbx\n" \
	"	mov $\\base + 3, %rdx\n" \
	"	mov $\\base + 4, %rsi\n" \
	"	mov $\\base + 5, %rdi\n" \
	"	mov $\\base + 6, %rbp\n" \
	".irp n,8,9,10,12,13,14,15\n" \
	"	mov $\\base + 8 + \\n, %r\\n\n" \
	".endr\n" \
	".endm\n" \
	".macro save_registers\n" \
	"	mov (%rsp), %rcx\n" \
	"	mov %rdi, %rax\n" \
	".irp name,rbx,rbp,r12,r13,r14,r15\n" \
	"	push %\\name\n" \
	"	.cfi_adjust_cfa_offset 8\n" \
	"	.cfi_rel_offset %\\name, 0\n" \
	".endr\n" \
	".endm\n" \
	".macro announce\n" \
	"	mov %rcx, (%rax)\n" \
	".endm\n" \
	".macro compute\n" \
	"	mov $50, %ecx\n" \
	"9:	dec %ecx\n" \
	"	jnz 9b\n" \
	".endm\n" \
	".macro call_the_kernel\n" \
	"	mov $" NUMBER(SYS_getppid) ", %eax\n" \
	"	syscall\n" \
	".endm\n" \
	".macro go_to label\n" \
	"	jmp \\label\n" \
	".endm\n"

#endif

__asm__(ARCH_MACROS
	".macro known_loop name, work\n"
	"	.pushsection .text\n"
	"	.balign 16\n"
	"	.globl \\name\n"
	"	.type \\name, %function\n"
	"\\name:\n"
	"	.cfi_startproc\n"
	"	save_registers\n"
	"	set_registers " NUMBER(BASE_1) "\n"
	"	announce\n"
	"1:	set_registers " NUMBER(BASE_0) "\n"
	"2:	\\work\n"
	"3:	set_registers " NUMBER(BASE_1) "\n"
	"4:	\\work\n"
	"5:	go_to 1b\n"
	"	.cfi_endproc\n"
	"	.size \\name, . - \\name\n"
	"	.popsection\n"
	"	.quad 1b, 2b, 3b, 4b, 5b\n"
	".endm\n"
	".pushsection .data.rel.ro, \"aw\"\n"
	".balign 8\n"
	".globl urs_known_loop_places\n"
	".hidden urs_known_loop_places\n"
	"urs_known_loop_places:\n"
	"known_loop urs_known_loop_computing, compute\n"
	"known_loop urs_known_loop_calling_the_kernel, call_the_kernel\n"
	".popsection\n");
/* clang-format on */

/* From @first to @last, both included, every register has its phase's value. */
struct phase {
	u64 first;
	u64 last;
};

extern const struct known_loop {
	u64 start;
	struct phase phases[2];
} urs_known_loop_places[2];

static bool is_within(u64 ip, const struct phase *phase)
{
	return ip >= phase->first && ip <= phase->last;
}

static bool loop_can_have(const struct known_loop *loop, u64 ip,
			  const struct urs_regs *regs)
{
	if (ip < loop->start || ip > loop->phases[1].last)
		return false;
	for (unsigned int reg = 0; reg < URS_REGS_MAX; reg++) {
		u64 base = regs->value[reg] - reg;

		if ((regs->valid & KNOWN_REGS & BIT_ULL(reg)) &&
		    (base != BASE_0 || is_within(ip, &loop->phases[1])) &&
		    (base != BASE_1 || is_within(ip, &loop->phases[0])))
			return false;
	}
	return true;
}

bool urs_known_loop_can_have(const struct urs_regs *regs)
{
	u64 ip = regs->value[urs_machines[URS_MACHINE_NATIVE].ip];

	return regs->machine == URS_MACHINE_NATIVE &&
	       (loop_can_have(&urs_known_loop_places[0], ip, regs) ||
		loop_can_have(&urs_known_loop_places[1], ip, regs));
}
