/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_RUNTIMES_STACK_PROGRAM_H
#define URS_RUNTIMES_STACK_PROGRAM_H

#include "base/types.h"
#include "model/machine.h"
#include "uregsample.h"

/*
 * A program that the module runs for each sample: stack_ops, or a recipe.
 * uregsample.h describes the operations. stack_ops runs in every process, so each
 * runtime's part first checks what it has found.
 */
struct urs_stack_program {
	enum urs_machine machine;
	u32 count;
	struct uregsample_stack_op ops[UREGSAMPLE_MAX_RECIPE_OPS];
};

/* A jump target. Start with zeroes; urs_op_label() or urs_op_loop() binds it. */
struct urs_label {
	u16 last_use; /* the index of the last operation that names it, plus 1 */
	u16 index; /* of the first operation of its loop, plus 1 */
};

/* Variable 0 is never written, so that it gives constants. */
#define URS_VAR_ZERO 0

/*
 * Each function appends one operation. If that fails, the program continues at
 * @otherwise, or for NULL with the next operation.
 */
void urs_op_register(struct urs_stack_program *program, u8 to, u8 reg,
		     struct urs_label *otherwise);
void urs_op_thread_pointer(struct urs_stack_program *program, u8 to,
			   struct urs_label *otherwise);
void urs_op_load(struct urs_stack_program *program, u8 to, u8 base, s64 offset,
		 struct urs_label *otherwise);
void urs_op_add(struct urs_stack_program *program, u8 to, u8 base, s64 offset);
void urs_op_below(struct urs_stack_program *program, u8 a, u8 b,
		  struct urs_label *otherwise);
void urs_op_equal(struct urs_stack_program *program, u8 a, u8 b,
		  struct urs_label *otherwise);
void urs_op_stack(struct urs_stack_program *program, u8 sp, u8 low, u8 high,
		  struct urs_label *otherwise);
void urs_op_data(struct urs_stack_program *program, u8 start, s16 size,
		 struct urs_label *otherwise);
/* @size is 1, 2, 4 or 8. */
void urs_op_load_sized(struct urs_stack_program *program, u8 to, u8 base,
		       s64 offset, u8 size, struct urs_label *otherwise);
void urs_op_multiply_add(struct urs_stack_program *program, u8 to, u8 a, u8 b,
			 s64 factor);
void urs_op_and(struct urs_stack_program *program, u8 to, u8 a, u64 mask);
void urs_op_start_code(struct urs_stack_program *program, u8 to, s64 offset);
void urs_op_jump(struct urs_stack_program *program, struct urs_label *target);

/* For recipes alone. @size is a variable. */
void urs_op_hash(struct urs_stack_program *program, u8 to, u8 base, s64 offset,
		 u8 size, struct urs_label *otherwise);
void urs_op_emit(struct urs_stack_program *program, u8 a, s64 offset);
void urs_op_copy(struct urs_stack_program *program, u8 base, s64 offset,
		 u8 size, struct urs_label *otherwise);
void urs_op_name(struct urs_stack_program *program, u8 key,
		 struct urs_label *otherwise);
void urs_op_end_name(struct urs_stack_program *program, bool keep);

/* Makes the jumps to @label so far go to the next operation. */
void urs_op_label(struct urs_stack_program *program, struct urs_label *label);
/* The same for later jumps too, which only a recipe may have. */
void urs_op_loop(struct urs_stack_program *program, struct urs_label *label);

#endif
