/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_RUNTIMES_PYTHON_EVAL_LOOP_H
#define URS_RUNTIMES_PYTHON_EVAL_LOOP_H

#include "base/vec.h"
#include "maps/space.h"
#include "model/user_state.h"

/* Where a process has the code of _PyEval_EvalFrameDefault. */
struct urs_python_eval_loop {
	/* The function, and the parts that the compiler has split off it. */
	URS_VEC(struct urs_range) parts;
	/* Its first instructions, which a call runs once, before any bytecode. */
	struct urs_range setup;
};

/*
 * @function is its symbol in the file of @mapping. Finds nothing if that file is
 * damaged.
 */
void urs_python_eval_loop_find(const struct urs_mapping *mapping,
			       struct urs_range function,
			       struct urs_python_eval_loop *loop);

bool urs_python_eval_loop_has(const struct urs_python_eval_loop *loop,
			      u64 address);

#endif
