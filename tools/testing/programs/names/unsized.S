/* SPDX-License-Identifier: GPL-2.0 */
/* Hand-written functions without .size, in a known order. */
	.text
	.globl	typed
	.type	typed, @function
typed:
	test	%edi, %edi
	jz	typed_out
typed_loop:
	dec	%edi
	jnz	typed_loop
	ret
typed_out:
	nop
	ret

	.type	hidden, @function
hidden:
	nop
	ret

	.globl	with_cfi
with_cfi:
	.cfi_startproc
	nop
cfi_loop:
	nop
	ret
	.cfi_endproc

	.globl	nasm
nasm:
	nop
nasm.loop:
	nop
	ret
helper:
	nop
	ret

	.section .note.GNU-stack, "", @progbits
