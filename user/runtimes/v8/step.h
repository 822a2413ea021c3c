/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_RUNTIMES_V8_STEP_H
#define URS_RUNTIMES_V8_STEP_H

#include "runtimes/v8/code.h"
#include "unwind/stepper.h"

/* Finds the callers of V8's builtins and generated code, which have no CFI. */
struct urs_v8_stepper {
	struct urs_v8_heap *heap;
	const struct urs_object *object; /* that holds V8; only compared */
	struct urs_map framed; /* the addresses in builtins that have a frame */
};

/* Whether the code keeps to V8's conventions: it is generated, or a builtin. */
bool urs_v8_owns(const struct urs_v8_stepper *stepper,
		 const struct urs_space *space, u64 address);

/* What a step has found out about the frame that it left. */
enum urs_v8_frame_state {
	URS_V8_UNKNOWN, /* the unwinder has to guess */
	URS_V8_FRAMELESS, /* the frame pointer is still the caller's */
	URS_V8_FRAMED,
};

/* @code is what the last frame runs, with a copy of its instructions; or NULL. */
enum urs_v8_frame_state urs_v8_step(struct urs_v8_stepper *stepper,
				    struct urs_frame_step *step,
				    const struct urs_v8_code *code);

#endif
