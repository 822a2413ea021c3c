/* SPDX-License-Identifier: GPL-2.0 */
/* Hand-written code without CFI, or with wrong CFI, as real libraries have it. */

	.macro	begin name
	.globl	\name
	.type	\name, %function
	.balign	16
\name:
	.endm

	.macro	finish name
	.size	\name, . - \name
	.endm

	.section .note.GNU-stack, "", %progbits
	.text

#if defined(__x86_64__)

/* Realigns the stack over stale data, and keeps the old pointer in the frame. */
begin keeps_sp_in_frame
	mov	%rsp, %r11
	push	%rbp
	push	%r12
	sub	$700, %rsp
	and	$-128, %rsp
	mov	%r11, 40(%rsp)
	mov	%rdi, %rbp
	call	*%rbp
	mov	40(%rsp), %r10
	mov	-16(%r10), %r12
	mov	-8(%r10), %rbp
	mov	%r10, %rsp
	ret
finish keeps_sp_in_frame

/* As a BLAS kernel: thousands of instructions between its entry and its return. */
begin large_kernel
	push	%r13
	mov	%rsp, %r13
	and	$-1024, %rsp
	.rept	5000
	add	%rax, %rdx
	.endr
	call	*%rdi
	.rept	5000
	add	%rdx, %rax
	.endr
	mov	%r13, %rsp
	pop	%r13
	ret
finish large_kernel

/* Its frame's size depends on data, so only a search finds a caller. */
begin defeats_analysis
	mov	$520, %eax
	sub	%rax, %rsp
	call	*%rdi
	mov	$520, %eax
	add	%rax, %rsp
	ret
finish defeats_analysis

/* The CFI leaves out the push of an address in the middle of a function. */
begin pushes_code_address
	.cfi_startproc
	lea	large_kernel + 64(%rip), %rax
	push	%rax
	call	*%rdi
	pop	%rax
	ret
	.cfi_endproc
finish pushes_code_address

/* As ciphers do: the old stack pointer is kept in the red zone. */
begin red_zone_spin
	.cfi_startproc
	mov	%rsp, %rax
	.cfi_def_cfa_register %rax
	and	$-32, %rsp
	mov	%rax, -8(%rsp)
	/* def_cfa_expression: breg7 -8; deref; plus_uconst 8 */
	.cfi_escape 0x0f, 5, 0x77, 0x78, 0x06, 0x23, 8
	xor	%eax, %eax
1:	dec	%rdi
	jnz	1b
	mov	-8(%rsp), %rsp
	.cfi_def_cfa %rsp, 8
	ret
	.cfi_endproc
finish red_zone_spin

/* An interpreter's entry, which jumps to JIT code that runs in its frame. */
begin enters_jit
	push	%rbx
	sub	$304, %rsp
	lea	1f(%rip), %rbx
	jmp	*%rsi
1:	add	$304, %rsp
	pop	%rbx
	ret
finish enters_jit

/* switch_to(stack, function) runs @function on @stack, called by starts_task. */
begin switch_to
	mov	%rdi, %rsp
	jmp	starts_task
finish switch_to

begin starts_task
	call	*%rsi
	ud2
finish starts_task

/* The same, but @function is entered by a jump, and returns into an exit. */
begin starts_fiber
	mov	%rdi, %rsp
	lea	1f(%rip), %rax
	push	%rax
	jmp	*%rsi
	.fill	8, 1, 0x90
1:	xor	%edi, %edi
	call	_exit@PLT
	hlt
finish starts_fiber

/* The same, with a return address of 0 but no null frame pointer. */
begin starts_with_null
	mov	%rdi, %rsp
	mov	$1, %ebp
	push	$0
	jmp	*%rsi
finish starts_with_null

	.section .rodata
	.globl	jit_in_frame, jit_without_fp, jit_without_fp_end
	.hidden	jit_in_frame, jit_without_fp, jit_without_fp_end
jit_in_frame:
	call	*%rdi
	jmp	*%rbx
/* Two nested functions, which use the frame pointer for data. */
jit_without_fp:
	push	%rbp
	mov	$1, %ebp
	call	1f
	pop	%rbp
	ret
1:	push	%rbp
	call	*%rdi
	pop	%rbp
	ret
jit_without_fp_end:

#elif defined(__aarch64__)

begin switch_to
	mov	sp, x0
	b	starts_task
finish switch_to

begin starts_task
	blr	x1
	udf	#0
finish starts_task

begin starts_fiber
	mov	sp, x0
	adr	x30, 1f
	br	x1
1:	mov	x0, #0
	bl	_exit
finish starts_fiber

#endif
