/* SPDX-License-Identifier: GPL-2.0 */
/* Symbols of every awkward kind, in a known order. */
	.macro	begin name
	.type	\name, @function
\name:
	.cfi_startproc
	.fill	16, 1, 0x90
	.endm

	.macro	end name
	ret
	.cfi_endproc
	.size	\name, . - \name
	.endm

	.macro	alias name, target
	.globl	\name
	.set	\name, \target
	.endm

	.text
	.globl	exported
	begin	exported
	end	exported

	begin	hidden_one
	end	hidden_one

	begin	hidden_two
inner_label:
	end	hidden_two

	.globl	unsized
	.type	unsized, @function
unsized:
	.cfi_startproc
	.fill	16, 1, 0x90
	.cfi_endproc

	begin	after_unsized
	end	after_unsized

	.globl	bare_label
bare_label:
	.fill	16, 1, 0x90
local_label:
	.fill	16, 1, 0x90

	begin	a
	end	a
	.set	__GI_allocate, a
	alias	__libc_allocate, a
	alias	allocate64, a
	alias	allocate, a
	alias	old_spelling, a
	.symver	old_spelling, alloc@V1, remove

	.globl	first_version, second_version
	begin	first_version
	end	first_version
	begin	second_version
	end	second_version
	.symver	first_version, versioned@V1
	.symver	second_version, versioned@@V2

	.globl	chooser
	begin	chooser
	end	chooser
	.type	chooser, @gnu_indirect_function

	.data
	.globl	variable
	.type	variable, @object
variable:
	.quad	imported

	.section .note.GNU-stack, "", @progbits
