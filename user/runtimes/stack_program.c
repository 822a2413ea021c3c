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
	if (!otherwise) {
		op.on_failure = program->count + 1;
	} else if (otherwise->index) {
		op.on_failure = otherwise->index - 1;
	} else {
		op.on_failure = otherwise->last_use;
		otherwise->last_use = program->count + 1;
	}
	program->ops[program->count++] = op;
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

void urs_op_loop(struct urs_stack_program *program, struct urs_label *label)
{
	urs_op_label(program, label);
	label->index = program->count + 1;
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

void urs_op_load(struct urs_stack_program *program, u8 to, u8 base, s64 offset,
		 struct urs_label *otherwise)
{
	append(program, OP(LOAD, .x = to, .a = base, .offset = offset),
	       otherwise);
}

void urs_op_add(struct urs_stack_program *program, u8 to, u8 base, s64 offset)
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

void urs_op_load_sized(struct urs_stack_program *program, u8 to, u8 base,
		       s64 offset, u8 size, struct urs_label *otherwise)
{
	append(program,
	       OP(LOAD, .x = to, .a = base, .offset = offset, .size = size),
	       otherwise);
}

void urs_op_multiply_add(struct urs_stack_program *program, u8 to, u8 a, u8 b,
			 s64 factor)
{
	append(program,
	       OP(MULTIPLY_ADD, .x = to, .a = a, .b = b, .offset = factor),
	       NULL);
}

void urs_op_and(struct urs_stack_program *program, u8 to, u8 a, u64 mask)
{
	append(program, OP(AND, .x = to, .a = a, .offset = (s64)mask), NULL);
}

void urs_op_start_code(struct urs_stack_program *program, u8 to, s64 offset)
{
	append(program, OP(START_CODE, .x = to, .offset = offset), NULL);
}

void urs_op_hash(struct urs_stack_program *program, u8 to, u8 base, s64 offset,
		 u8 size, struct urs_label *otherwise)
{
	append(program,
	       OP(HASH, .x = to, .a = base, .b = size, .offset = offset),
	       otherwise);
}

void urs_op_emit(struct urs_stack_program *program, u8 a, s64 offset)
{
	append(program, OP(EMIT, .a = a, .offset = offset), NULL);
}

void urs_op_copy(struct urs_stack_program *program, u8 base, s64 offset,
		 u8 size, struct urs_label *otherwise)
{
	append(program, OP(COPY, .a = base, .b = size, .offset = offset),
	       otherwise);
}

void urs_op_name(struct urs_stack_program *program, u8 key,
		 struct urs_label *otherwise)
{
	append(program, OP(NAME, .a = key), otherwise);
}

void urs_op_end_name(struct urs_stack_program *program, bool keep)
{
	append(program, OP(END_NAME, .offset = keep), NULL);
}

void urs_op_jump(struct urs_stack_program *program, struct urs_label *target)
{
	urs_op_below(program, URS_VAR_ZERO, URS_VAR_ZERO, target);
}
