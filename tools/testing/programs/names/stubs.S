/* SPDX-License-Identifier: GPL-2.0 */
/* Each to_NAME is one jump, to the stub that the linker makes for NAME. */
	.macro	jump_to name
	.globl	to_\name
to_\name:
#ifdef __aarch64__
	b	\name
#else
	jmp	\name@PLT
#endif
	.endm

	.text
	jump_to	first
	jump_to	second
	jump_to	third
	jump_to	_ZN3geo5scaleEi
	jump_to	also_in_got
	jump_to	chosen

#if defined(__x86_64__)
	movq	also_in_got@GOTPCREL(%rip), %rax
#elif defined(__i386__)
	movl	also_in_got@GOT(%ebx), %eax
#endif

	.type	chosen, %gnu_indirect_function
chosen:
	ret
	.size	chosen, . - chosen

	.section .note.GNU-stack, "", %progbits
