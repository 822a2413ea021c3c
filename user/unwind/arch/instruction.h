/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_UNWIND_ARCH_INSTRUCTION_H
#define URS_UNWIND_ARCH_INSTRUCTION_H

#include "unwind/row.h"

/* A decoded instruction, reduced to its effects on the stack and registers. */

enum urs_flow {
	URS_FLOW_NEXT,
	URS_FLOW_BRANCH, /* to the target, or to the next instruction */
	URS_FLOW_JUMP,
	URS_FLOW_CALL, /* the target is 0 if it is computed */
	URS_FLOW_RETURN,
	URS_FLOW_TAIL_CALL, /* a jump through the GOT */
	URS_FLOW_POINTER_JUMP, /* through other memory: usually a tail call */
	URS_FLOW_COMPUTED, /* a switch or a tail call */
	URS_FLOW_STOP, /* also what cannot be decoded */
};

enum urs_effect_kind {
	URS_EFFECT_SET, /* reg = base + offset */
	URS_EFFECT_LOAD, /* reg = *(base + offset) */
	URS_EFFECT_STORE, /* *(base + offset) = reg, which may be URS_NO_REG */
};

struct urs_effect {
	u8 kind;
	u8 reg;
	u8 base;
	s32 offset;
};

struct urs_instruction {
	u8 size;
	u8 flow;
	u8 nr_effects;
	bool is_padding;
	u64 target;
	struct urs_effect effects[3]; /* in order */
	u64 clobbered; /* other registers that it writes, after the effects */
};

static inline void urs_instruction_add(struct urs_instruction *instruction,
				       enum urs_effect_kind kind, u8 reg,
				       u8 base, s64 offset)
{
	instruction->effects[instruction->nr_effects++] =
		(struct urs_effect){ kind, reg, base, (s32)offset };
}

/* The kind of instruction that ends at an address. */
enum urs_preceding {
	URS_AFTER_OTHER,
	URS_AFTER_SYSCALL,
	URS_AFTER_DIRECT_CALL,
	URS_AFTER_COMPUTED_CALL,
};

#endif
