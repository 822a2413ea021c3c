/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_RUNTIMES_PYTHON_STACK_H
#define URS_RUNTIMES_PYTHON_STACK_H

#include "base/vec.h"
#include "model/frame_name.h"
#include "model/recipe_walk.h"
#include "runtimes/python/layout.h"

/* The Python frames that one call of the evaluation loop runs. */
struct urs_python_call {
	u32 first; /* index in the stack's names */
	u32 count;
	u64 address; /* in the call's native frame; 0 if unknown */
	bool is_broken; /* none of its frames can be trusted */
	bool is_suspended; /* before 3.11: it may be a frame that no call runs */
};

/* A sample's Python frames, innermost first. Start with zeroes. */
struct urs_python_stack {
	/* A reference to each frame's name; NULL where frames are missing. */
	URS_VEC(struct urs_frame_name *) names;
	URS_VEC(struct urs_python_call) calls;
	bool is_whole; /* the walk has reached the outermost frame */
};

/* Replaces the stack's contents. With a NULL @walk, it has no frames. */
void urs_python_stack_read(struct urs_python_stack *stack,
			   const struct urs_python_layout *layout,
			   const struct urs_recipe_walk *walk);
void urs_python_stack_free(struct urs_python_stack *stack);

#endif
