/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_TESTING_STEPPER_H
#define URS_TESTING_STEPPER_H

#include "base/vec.h"
#include "maps/space.h"
#include "model/user_state.h"

/*
 * Runs a program one instruction at a time, and keeps its true call stack by
 * watching calls, returns and signals. It shares no code with the unwinder.
 */

struct addresses {
	URS_VEC(u64) list;
};

struct stop {
	const struct urs_space *space;
	struct urs_user_state state; /* with the red zone */
	struct addresses truth; /* the ip, and then each caller's */
	/* Stepping began below the root, so more callers may follow. */
	bool is_partial;
	bool follows_syscall;
	/* It has just returned to a frame other than its caller's. */
	bool has_jumped;
};

struct stepper_options {
	char *const *argv;
	/* From the first instruction, not from one SIGWINCH to the next. */
	bool whole;
	/* Sends SIGURG before each instruction, once it has a handler. */
	bool interrupts;
	/* Leaves out the many steps of lazy binding. */
	bool binds_now;
	void (*visit)(const struct stop *stop, void *data);
	void *data;
};

/* Returns the program's wait status. */
int stepper_run(const struct stepper_options *options);

#endif
