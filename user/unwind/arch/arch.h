/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_UNWIND_ARCH_ARCH_H
#define URS_UNWIND_ARCH_ARCH_H

#include "unwind/arch/instruction.h"
#include "unwind/bytes.h"

struct urs_stub;

/* The function whose CFI gave a row, for urs_arch.fix_cfi_row(). */
struct urs_cfi_function {
	const struct urs_bytes *code;
	u64 ip;
	bool is_return; /* @ip is a return address */
	u64 size;
	bool is_frameless; /* its CFI never changes the initial rules */
	/* At its first instruction: the row of the next aligned one. Or NULL. */
	const struct urs_row *second_row;
};

/* All that unwinding knows of an architecture. Registers have perf's numbers. */
struct urs_arch {
	enum urs_machine machine;
	u16 elf_machine;
	u8 word_size;
	u64 word_mask;

	u8 ip;
	u8 sp;
	u8 fp;
	u8 link; /* where a call leaves its return address, or URS_NO_REG */
	u8 result; /* where a system call leaves its result */
	u8 clone_stack; /* keeps clone()'s stack argument, or URS_NO_REG */
	u64 preserved; /* the registers that survive a call */
	u64 exception_data; /* the registers that a landing pad gets data in */
	u8 nr_columns;
	const u8 *columns; /* the register for each DWARF number */

	u8 direct_call_size;
	u8 stack_alignment; /* of the stack pointer at a call */
	u8 entry_alignment; /* of a function's first instruction, usually */
	bool signs_addresses; /* return addresses may carry a signature */
	/* libunwind answers a failed step with the link register. */
	bool libunwind_uses_link;

	/* The order of the registers in a signal frame, up to the ip. */
	const u8 *signal_context;
	const struct urs_stub *stubs; /* ends with an empty one */

	/* Leaves @instruction unchanged if the bytes are no instruction. */
	void (*decode)(const struct urs_arch *arch,
		       const struct urs_bytes *code, u64 address,
		       struct urs_instruction *instruction);
	enum urs_preceding (*preceding)(const struct urs_bytes *code,
					u64 address);
	/* Corrects @row where a C library's CFI is known to be wrong. */
	void (*fix_cfi_row)(const struct urs_arch *arch,
			    const struct urs_cfi_function *function,
			    struct urs_row *row);
};

/* NULL for a machine that cannot be unwound. */
const struct urs_arch *urs_arch_of(enum urs_machine machine);
const struct urs_arch *urs_arch_of_elf(u16 elf_machine, u8 word_size);

static inline u8 urs_arch_register(const struct urs_arch *arch, u64 column)
{
	return column < arch->nr_columns ? arch->columns[column] : URS_NO_REG;
}

static inline void urs_decode(const struct urs_arch *arch,
			      const struct urs_bytes *code, u64 address,
			      struct urs_instruction *instruction)
{
	*instruction = (struct urs_instruction){ .flow = URS_FLOW_STOP };
	arch->decode(arch, code, address, instruction);
}

#endif
