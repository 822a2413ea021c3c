/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_RUNTIMES_STACK_PROGRAM_H
#define URS_RUNTIMES_STACK_PROGRAM_H

#include "base/types.h"
#include "model/machine.h"
#include "uregsample.h"

/*
 * A program that the module runs for each sample, to find the stacks that the
 * stack in use leads to. uregsample.h describes the operations. It runs in
 * every process, so each runtime's part first checks what it has found.
 */
struct urs_stack_program {
	enum urs_machine machine;
	u32 count;
	struct uregsample_stack_op ops[UREGSAMPLE_MAX_STACK_OPS];
};

/* A forward jump target. Start with zeroes; urs_op_label() binds it. */
struct urs_label {
	u16 last_use; /* the index of the last operation that names it, plus 1 */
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
void urs_op_load(struct urs_stack_program *program, u8 to, u8 base, s16 offset,
		 struct urs_label *otherwise);
void urs_op_add(struct urs_stack_program *program, u8 to, u8 base, s16 offset);
void urs_op_below(struct urs_stack_program *program, u8 a, u8 b,
		  struct urs_label *otherwise);
void urs_op_equal(struct urs_stack_program *program, u8 a, u8 b,
		  struct urs_label *otherwise);
void urs_op_stack(struct urs_stack_program *program, u8 sp, u8 low, u8 high,
		  struct urs_label *otherwise);
void urs_op_data(struct urs_stack_program *program, u8 start, s16 size,
		 struct urs_label *otherwise);
void urs_op_jump(struct urs_stack_program *program, struct urs_label *target);

/* Makes @label stand for the next operation. */
void urs_op_label(struct urs_stack_program *program, struct urs_label *label);

#endif
