/* SPDX-License-Identifier: GPL-2.0 */
/* Start-up code as Free Pascal has it: no CFI, a jump, and a return at its end. */
	.globl	_start
_start:
	jmp	start_up
	.fill	8192, 1, 0xcc

	.type	start_up, @function
start_up:
	pop	%rsi
	and	$-16, %rsp
	call	spin
	ret
	.size	start_up, . - start_up

	.type	spin, @function
spin:
	.cfi_startproc
	mov	$150000000, %ecx
1:	dec	%ecx
	jnz	1b
	xor	%edi, %edi
	mov	$231, %eax
	syscall
	.cfi_endproc
	.size	spin, . - spin

	.section .note.GNU-stack, "", @progbits
