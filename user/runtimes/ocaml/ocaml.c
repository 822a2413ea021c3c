// SPDX-License-Identifier: GPL-2.0
/*
 * OCaml 5 runs on stacks in the heap: one for the program, and one for each
 * effect handler. Its CFI leads from each to its parent and then to the C stack,
 * so all that unwinding needs is a copy of them.
 */
#include "runtimes/ocaml/ocaml.h"

#include "runtimes/stack_program.h"

/* Offsets in caml_domain_state, stack_info and stack_handler (caml/fiber.h). */
#define STATE_CURRENT_STACK 40
#define STATE_C_STACK 64
#define STACK_SP 0
#define STACK_HANDLER 16
#define STACK_MAGIC 40
#define HANDLER_PARENT 24
#define HANDLER_SIZE 32

#define MAGIC 42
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
	s16 tls_offset; /* of Caml_state, if only the runtime has such variables */
} machines[] = {
	[URS_MACHINE_X86_64] = { URS_X86_R14, -24 },
	[URS_MACHINE_ARM64] = { 28, 24 },
};

static void check_state(struct urs_stack_program *program,
			struct urs_label *otherwise)
{
	urs_op_load(program, STACK, STATE, STATE_CURRENT_STACK, otherwise);
	urs_op_load(program, HIGH, STACK, STACK_MAGIC, otherwise);
	urs_op_add(program, SCRATCH, URS_VAR_ZERO, MAGIC);
	urs_op_equal(program, HIGH, SCRATCH, otherwise);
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
static void copy_stack(struct urs_stack_program *program,
		       struct urs_label *otherwise)
{
	urs_op_load(program, HANDLER, STACK, STACK_HANDLER, otherwise);
	urs_op_load(program, SP, STACK, STACK_SP, otherwise);
	urs_op_add(program, HIGH, HANDLER, HANDLER_SIZE);
	urs_op_stack(program, SP, STACK, HIGH, otherwise);
}

static void add_stack_ops(struct urs_stack_program *program)
{
	struct urs_label done = {}, c_stack = {};

	find_state(program, &done);
	copy_stack(program, &done);
	for (int i = 0; i < MAX_PARENTS; i++) {
		urs_op_load(program, STACK, HANDLER, HANDLER_PARENT, &c_stack);
		copy_stack(program, &c_stack);
		urs_op_data(program, STACK, STACK_SP + sizeof(u64), &c_stack);
	}
	urs_op_label(program, &c_stack);
	urs_op_load(program, SP, STATE, STATE_C_STACK, &done);
	urs_op_stack(program, SP, URS_VAR_ZERO, URS_VAR_ZERO, NULL);
	urs_op_label(program, &done);
}

const struct urs_runtime urs_ocaml_runtime = { .add_stack_ops = add_stack_ops };
