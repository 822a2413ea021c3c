// SPDX-License-Identifier: GPL-2.0
/*
 * While Go runs on a thread's own stack or its signal stack, the module also
 * copies the goroutine's stack, and the part of its g that says where it left.
 * In a callback from C, it also copies the thread's stack.
 */
#include "runtimes/go/find_stacks.h"

#include "runtimes/go/layout.h"

/* glibc's table has an entry for each file with thread-local variables, from 1. */
#define TLS_ENTRY_SIZE 16
#define TLS_BLOCKS_TRIED 4
/* Without cgo, the runtime allocates a thread's stack, of up to 16 KiB. */
#define G0_STACK_LIMIT (17 * 1024)

enum {
	G = URS_VAR_ZERO + 1,
	M,
	CURG,
	LOW,
	HIGH,
	SP,
	SCRATCH
};

/* Jumps to @found if G is a g, whose m and that m's g0 point to each other. */
static void check_g(struct urs_stack_program *program, struct urs_label *found,
		    struct urs_label *next)
{
	urs_op_load(program, M, G, GO_G_M, next);
	urs_op_load(program, CURG, M, GO_M_G0, next);
	urs_op_load(program, SCRATCH, CURG, GO_G_M, next);
	urs_op_equal(program, SCRATCH, M, next);
	urs_op_jump(program, found);
	urs_op_label(program, next);
}

/* The thread-local g is the first variable of its program or library. */
static void search_tls_blocks(struct urs_stack_program *program,
			      const struct urs_go_machine *machine,
			      struct urs_label *found)
{
	enum {
		TABLE = SP,
		BLOCK = LOW,
		LAST_BLOCK = HIGH
	};
	struct urs_label next = {}, none = {};

	urs_op_load(program, TABLE, SP, machine->tls_table, &none);
	for (int i = 1; i <= TLS_BLOCKS_TRIED; i++) {
		urs_op_load(program, BLOCK, TABLE, i * TLS_ENTRY_SIZE, &next);
		urs_op_load(program, G, BLOCK, 0, &next);
		urs_op_add(program, LAST_BLOCK, BLOCK, 0);
		check_g(program, found, &next);
	}
	/*
	 * A thread that is older than dlopen() has no entry for the library.
	 * Where blocks grow down, the library's ends at the start of the last.
	 */
	if (machine->tls_offset < 0) {
		urs_op_load(program, G, LAST_BLOCK, machine->tls_offset, &next);
		check_g(program, found, &next);
	}
	urs_op_label(program, &none);
}

/* C code may reuse the g register, but the thread-local copy stays. */
static void find_m(struct urs_stack_program *program,
		   const struct urs_go_machine *machine, struct urs_label *done)
{
	struct urs_label found = {}, next = {};

	urs_op_register(program, G, machine->g, &next);
	check_g(program, &found, &next);
	urs_op_thread_pointer(program, SP, done);
	urs_op_load(program, G, SP, machine->tls_offset, &next);
	check_g(program, &found, &next);
	search_tls_blocks(program, machine, &found);
	urs_op_jump(program, done);
	urs_op_label(program, &found);
}

/* Tells the module the top of g0's stack. CURG still holds g0 here. */
static void bound_g0_stack(struct urs_stack_program *program)
{
	struct urs_label done = {};

	urs_op_load(program, LOW, CURG, GO_G_STACK_LOW, &done);
	urs_op_load(program, HIGH, CURG, GO_G_STACK_HIGH, &done);
	/* A larger one is a C thread's, which goes on above these bounds. */
	urs_op_add(program, SCRATCH, LOW, G0_STACK_LIMIT);
	urs_op_below(program, HIGH, SCRATCH, &done);
	urs_op_stack(program, URS_VAR_ZERO, LOW, HIGH, NULL);
	urs_op_label(program, &done);
}

static void check_curg(struct urs_stack_program *program, s16 offset,
		       struct urs_label *otherwise)
{
	urs_op_load(program, CURG, M, offset, otherwise);
	urs_op_load(program, SCRATCH, CURG, GO_G_SCHED_G, otherwise);
	urs_op_equal(program, SCRATCH, CURG, otherwise);
}

static void find_curg(struct urs_stack_program *program, struct urs_label *done)
{
	struct urs_label older = {}, found = {};

	check_curg(program, GO_M_CURG_1_25, &older);
	urs_op_jump(program, &found);
	urs_op_label(program, &older);
	check_curg(program, GO_M_CURG_1_19, done);
	urs_op_label(program, &found);
}

static void copy_goroutine(struct urs_stack_program *program,
			   const struct urs_go_machine *machine,
			   struct urs_label *done)
{
	struct urs_label elsewhere = {}, switched = {}, copy = {}, whole = {};

	urs_op_load(program, LOW, CURG, GO_G_STACK_LOW, done);
	urs_op_load(program, HIGH, CURG, GO_G_STACK_HIGH, done);
	urs_op_stack(program, URS_VAR_ZERO, LOW, HIGH, &elsewhere);
	urs_op_jump(program, done);

	urs_op_label(program, &elsewhere);
	urs_op_data(program, CURG, GO_G_COPIED_SIZE, done);
	/* A call of the vDSO changes the stack, but not the g. */
	urs_op_equal(program, G, CURG, &switched);
	urs_op_register(program, SP, machine->vdso_sp, &whole);
	urs_op_jump(program, &copy);
	urs_op_label(program, &switched);
	urs_op_load(program, SP, CURG, GO_G_SCHED_SP, &whole);
	urs_op_label(program, &copy);
	urs_op_stack(program, SP, LOW, HIGH, &whole);
	urs_op_jump(program, done);

	urs_op_label(program, &whole);
	urs_op_stack(program, LOW, LOW, HIGH, NULL);
}

/* In a callback, g0's saved stack pointer is that of a frame that holds its old value. */
static void copy_c_callers(struct urs_stack_program *program,
			   const struct urs_go_machine *machine,
			   struct urs_label *done)
{
	urs_op_load(program, G, M, GO_M_G0, done);
	urs_op_load(program, LOW, G, GO_G_STACK_LOW, done);
	urs_op_load(program, HIGH, G, GO_G_STACK_HIGH, done);
	urs_op_add(program, SCRATCH, LOW, G0_STACK_LIMIT);
	urs_op_below(program, SCRATCH, HIGH, done);
	urs_op_load(program, SP, G, GO_G_SCHED_SP, done);
	urs_op_load(program, SCRATCH, SP, machine->outer_callback, done);
	urs_op_below(program, LOW, SCRATCH, done);
	urs_op_below(program, SCRATCH, HIGH, done);
	urs_op_stack(program, SP, URS_VAR_ZERO, URS_VAR_ZERO, NULL);
	urs_op_add(program, G, G, GO_G0_COPIED_START);
	urs_op_data(program, G, GO_G0_COPIED_SIZE, NULL);
}

void urs_go_add_stack_ops(struct urs_stack_program *program)
{
	const struct urs_go_machine *machine = urs_go_machine(program->machine);
	struct urs_label copied = {}, done = {};

	find_m(program, machine, &done);
	bound_g0_stack(program);
	find_curg(program, &done);
	copy_goroutine(program, machine, &copied);
	urs_op_label(program, &copied);
	copy_c_callers(program, machine, &done);
	urs_op_label(program, &done);
}
