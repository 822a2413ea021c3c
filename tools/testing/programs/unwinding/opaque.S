/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A function that only CFI can unwind: its frame is too large to search, and
 * its size is in a register. TABLES and CFA_OFFSET choose what CFI it gets.
 */
#ifdef TABLES
#define CFI(...) __VA_ARGS__
#else
#define CFI(...)
#endif
#ifndef CFA_OFFSET
#define CFA_OFFSET 8208
#endif

	CFI(.cfi_sections TABLES)
	.globl	opaque
	.type	opaque, @function
opaque:
	CFI(.cfi_startproc)
	mov	$8200, %eax
	sub	%rax, %rsp
	CFI(.cfi_def_cfa_offset CFA_OFFSET)
	CFI(.cfi_offset %rip, 8200 - CFA_OFFSET)
	mov	%rdi, %rdx
	mov	%rsp, %rdi
	mov	%eax, %ecx
	xor	%eax, %eax
	rep stosb
	call	*%rdx
	mov	$8200, %eax
	add	%rax, %rsp
	CFI(.cfi_def_cfa_offset 8)
	CFI(.cfi_offset %rip, -8)
	ret
	CFI(.cfi_endproc)
	.size	opaque, . - opaque

	.section .note.GNU-stack, "", @progbits
