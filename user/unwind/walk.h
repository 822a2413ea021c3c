/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_UNWIND_WALK_H
#define URS_UNWIND_WALK_H

#include "unwind/cache.h"
#include "unwind/cfi/expression.h"
#include "unwind/frame.h"

/* Private to the fast engine. */

#define URS_MAPPING_HINTS 256
#define URS_RECENT_STEPS 2048

struct urs_recent_step {
	u64 key;
	union urs_step step;
};

/* One thread's state, zeroed at first. */
struct urs_walker {
	struct urs_cache cache;
	struct urs_frame_list frames;
	/* By a hash of an address: the mapping that it was last found in. */
	u32 hints[URS_MAPPING_HINTS];
	/* By stack pointer: the step that was last taken there. */
	struct urs_recent_step recent[URS_RECENT_STEPS];

	/* The walk in progress, which is at the last of @frames. */
	const struct urs_space *space;
	struct urs_frame_state frame;
	u64 address_mask; /* strips the signature from a return address */
	u64 min_sp; /* the frames so far lie below this address */
	u32 stack_switches;
	u32 first_guess; /* the index of the first guessed frame, or 0 */
	bool dropped_registers; /* steps were used, which keep only three */
};

/* Leaves the frames in @walker->frames. */
enum urs_end urs_walk(struct urs_walker *walker, const struct urs_space *space,
		      const struct urs_user_state *state);
void urs_walker_free(struct urs_walker *walker);

/*
 * Adds frames for as long as steps can, keeping only the stack pointer, the
 * frame pointer and the ip. True if it has reached the root.
 */
bool urs_walk_by_steps(struct urs_walker *walker);

/* A caller that may become the next frame. */
struct urs_caller {
	struct urs_regs regs;
	struct urs_frame frame;
	u64 min_sp;
};

/* Fills in @caller->frame from its registers; false if the ip is not mapped. */
bool urs_walk_locate(const struct urs_walker *walker, u32 flags,
		     struct urs_caller *caller);

static inline struct urs_code_address
urs_walk_code_address(const struct urs_walker *walker,
		      const struct urs_frame *frame)
{
	return (struct urs_code_address){
		.arch = walker->frame.arch,
		.mapping = &walker->space->mappings[frame->mapping],
		.ip = frame->ip,
		.is_return = frame->flags & URS_FRAME_RETURN,
	};
}

/* Whether the frame's ip can be a return address. */
bool urs_guess_is_plausible(struct urs_walker *walker,
			    const struct urs_frame *frame);
/* The caller of a frame that has no row; @may_search allows a stack scan. */
bool urs_guess_caller(struct urs_walker *walker, bool may_search,
		      struct urs_caller *caller);

#endif
