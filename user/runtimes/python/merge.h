/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_RUNTIMES_PYTHON_MERGE_H
#define URS_RUNTIMES_PYTHON_MERGE_H

#include "runtimes/process.h"
#include "runtimes/python/eval_loop.h"
#include "runtimes/python/stack.h"

/* What merging needs of a process. */
struct urs_python_merger {
	const struct urs_python_layout *layout;
	struct urs_python_eval_loop loop;
	struct urs_frame_name
		*missing; /* stands where Python frames are not known */
};

/*
 * Replaces each frame of the evaluation loop in @sample by the frames of @stack
 * that it runs. Returns false if some are missing.
 */
bool urs_python_merge(const struct urs_python_merger *merger,
		      struct urs_python_stack *stack,
		      struct urs_runtime_sample *sample);

#endif
