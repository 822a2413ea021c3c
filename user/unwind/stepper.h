/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_UNWIND_STEPPER_H
#define URS_UNWIND_STEPPER_H

#include "unwind/frame.h"
#include "unwind/memory.h"

/* A request for the caller of the last frame that a walk has found. */
struct urs_frame_step {
	const struct urs_space *space;
	/* A walk may start again, so the same frame can be asked for twice. */
	const struct urs_frame_list *frames;
	/* The last frame's registers. A caller may have only ip, sp and fp. */
	const struct urs_frame_state *state;
	bool is_interrupted; /* so it may be at any instruction */
	u64 address_mask; /* strips the signature from a return address */

	/* The answer, zeroed at first: a caller, or else why there is none. */
	bool has_caller;
	struct urs_regs caller; /* with at least its ip and sp */
	u16 caller_flags; /* enum urs_frame_flags */
	enum urs_end end;
};

/*
 * Steps through code that no file describes. It is asked about every frame in
 * anonymous memory, and about those in files that have no simple unwind rule.
 */
struct urs_stepper {
	/* Returns false to leave the frame to the unwinder. */
	bool (*step)(struct urs_stepper *stepper, struct urs_frame_step *step);
};

#endif
