// SPDX-License-Identifier: GPL-2.0
/*
 * OCaml 5 runs on stacks in the heap: one for the program, and one for each
 * effect handler. Its CFI leads from each to its parent and then to the C stack,
 * so all that unwinding needs is a copy of them.
 */
#include "runtimes/ocaml/ocaml.h"

#include "runtimes/stack_program.h"

/* Offsets in caml_domain_state, stack_info and stack_handler (caml/fiber.h). */
#define STATE_YOUNG_START 16
#define STATE_YOUNG_END 24
#define STATE_YOUNG_TRIGGER 32
#define STATE_CURRENT_STACK 40
#define STATE_EXCEPTION_HANDLER 48
#define STATE_C_STACK 64
#define STACK_SP 0
#define STACK_HANDLER 16
#define HANDLER_PARENT 24
#define HANDLER_SIZE 32

/* Each takes two of a sample's windows. */
#define MAX_PARENTS 4

enum {
	STATE = URS_VAR_ZERO + 1,
	STACK,
	HANDLER,
	SP,
	HIGH,
	SCRATCH
};

static const struct ocaml_machine {
	u8 state; /* the register that holds Caml_state in OCaml code */
	u8 saved_sp; /* holds the OCaml sp during a call of C that cannot allocate */
	s16 tls_offset; /* of Caml_state, if only the runtime has such variables */
} machines[] = {
	[URS_MACHINE_X86_64] = { URS_X86_R14, URS_X86_BX, -24 },
	[URS_MACHINE_ARM64] = { 28, 19, 24 },
};

/* Checks that the word at @offset from @base lies strictly between two variables. */
static void check_between(struct urs_stack_program *program, u8 base,
			  s16 offset, u8 low, u8 high,
			  struct urs_label *otherwise)
{
	urs_op_load(program, SCRATCH, base, offset, otherwise);
	urs_op_below(program, low, SCRATCH, otherwise);
	urs_op_below(program, SCRATCH, high, otherwise);
}

/* No magic number marks the state, but its pointers lie in a known order. */
static void check_state(struct urs_stack_program *program,
			struct urs_label *otherwise)
{
	urs_op_load(program, STACK, STATE, STATE_CURRENT_STACK, otherwise);
	urs_op_load(program, HANDLER, STACK, STACK_HANDLER, otherwise);
	urs_op_add(program, HIGH, HANDLER, HANDLER_SIZE);
	check_between(program, STACK, STACK_SP, STACK, HIGH, otherwise);
	check_between(program, STATE, STATE_EXCEPTION_HANDLER, STACK, HIGH,
		      otherwise);
	urs_op_load(program, SP, STATE, STATE_YOUNG_START, otherwise);
	urs_op_add(program, SP, SP, -1);
	urs_op_load(program, HIGH, STATE, STATE_YOUNG_END, otherwise);
	check_between(program, STATE, STATE_YOUNG_TRIGGER, SP, HIGH, otherwise);
}

/* C code may reuse the register, but the thread-local copy stays. */
static void find_state(struct urs_stack_program *program,
		       struct urs_label *done)
{
	const struct ocaml_machine *machine = &machines[program->machine];
	struct urs_label in_c = {}, found = {};

	urs_op_register(program, STATE, machine->state, &in_c);
	check_state(program, &in_c);
	urs_op_jump(program, &found);
	urs_op_label(program, &in_c);
	urs_op_thread_pointer(program, STATE, done);
	urs_op_load(program, STATE, STATE, machine->tls_offset, done);
	check_state(program, done);
	urs_op_label(program, &found);
}

/* A stack starts with its stack_info, and ends with its stack_handler. */
static void read_bounds(struct urs_stack_program *program,
			struct urs_label *otherwise)
{
	urs_op_load(program, HANDLER, STACK, STACK_HANDLER, otherwise);
	urs_op_load(program, SP, STACK, STACK_SP, otherwise);
	urs_op_add(program, HIGH, HANDLER, HANDLER_SIZE);
}

/* The stack pointer in stack_info is stale if a register has a lower one. */
static void copy_current_stack(struct urs_stack_program *program,
			       struct urs_label *done)
{
	struct urs_label copy = {};

	read_bounds(program, done);
	urs_op_register(program, SCRATCH, machines[program->machine].saved_sp,
			&copy);
	urs_op_below(program, STACK, SCRATCH, &copy);
	urs_op_below(program, SCRATCH, SP, &copy);
	urs_op_add(program, SP, SCRATCH, 0);
	urs_op_label(program, &copy);
	urs_op_stack(program, SP, STACK, HIGH, done);
}

static void add_stack_ops(struct urs_stack_program *program)
{
	struct urs_label done = {}, c_stack = {};

	find_state(program, &done);
	copy_current_stack(program, &done);
	for (int i = 0; i < MAX_PARENTS; i++) {
		urs_op_load(program, STACK, HANDLER, HANDLER_PARENT, &c_stack);
		read_bounds(program, &c_stack);
		urs_op_stack(program, SP, STACK, HIGH, &c_stack);
		urs_op_data(program, STACK, STACK_SP + sizeof(u64), &c_stack);
	}
	urs_op_label(program, &c_stack);
	urs_op_load(program, SP, STATE, STATE_C_STACK, &done);
	urs_op_stack(program, SP, URS_VAR_ZERO, URS_VAR_ZERO, NULL);
	urs_op_label(program, &done);
}

const struct urs_runtime urs_ocaml_runtime = { .add_stack_ops = add_stack_ops };
