// SPDX-License-Identifier: GPL-2.0
#include "runtimes/stack_program.h"

#include <assert.h>

#define OP(name, ...)                                                \
	((struct uregsample_stack_op){ .code = UREGSAMPLE_OP_##name, \
				       __VA_ARGS__ })

/* Until a label is bound, its uses form a list through their on_failure. */
static void append(struct urs_stack_program *program,
		   struct uregsample_stack_op op, struct urs_label *otherwise)
{
	assert(program->count < ARRAY_SIZE(program->ops));
	op.on_failure = otherwise ? otherwise->last_use : program->count + 1;
	program->ops[program->count++] = op;
	if (otherwise)
		otherwise->last_use = program->count;
}

void urs_op_label(struct urs_stack_program *program, struct urs_label *label)
{
	while (label->last_use) {
		struct uregsample_stack_op *op =
			&program->ops[label->last_use - 1];

		label->last_use = op->on_failure;
		op->on_failure = program->count;
	}
}

void urs_op_register(struct urs_stack_program *program, u8 to, u8 reg,
		     struct urs_label *otherwise)
{
	append(program, OP(REGISTER, .x = to, .a = reg), otherwise);
}

void urs_op_thread_pointer(struct urs_stack_program *program, u8 to,
			   struct urs_label *otherwise)
{
	append(program, OP(THREAD_POINTER, .x = to), otherwise);
}

void urs_op_load(struct urs_stack_program *program, u8 to, u8 base, s16 offset,
		 struct urs_label *otherwise)
{
	append(program, OP(LOAD, .x = to, .a = base, .offset = offset),
	       otherwise);
}

void urs_op_add(struct urs_stack_program *program, u8 to, u8 base, s16 offset)
{
	append(program, OP(ADD, .x = to, .a = base, .offset = offset), NULL);
}

void urs_op_below(struct urs_stack_program *program, u8 a, u8 b,
		  struct urs_label *otherwise)
{
	append(program, OP(BELOW, .a = a, .b = b), otherwise);
}

void urs_op_equal(struct urs_stack_program *program, u8 a, u8 b,
		  struct urs_label *otherwise)
{
	append(program, OP(EQUAL, .a = a, .b = b), otherwise);
}

void urs_op_stack(struct urs_stack_program *program, u8 sp, u8 low, u8 high,
		  struct urs_label *otherwise)
{
	append(program, OP(STACK, .x = sp, .a = low, .b = high), otherwise);
}

void urs_op_data(struct urs_stack_program *program, u8 start, s16 size,
		 struct urs_label *otherwise)
{
	append(program, OP(DATA, .a = start, .offset = size), otherwise);
}

void urs_op_jump(struct urs_stack_program *program, struct urs_label *target)
{
	urs_op_below(program, URS_VAR_ZERO, URS_VAR_ZERO, target);
}
