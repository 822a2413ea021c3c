/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_UNWIND_WALK_WALK_H
#define URS_UNWIND_WALK_WALK_H

#include "unwind/walk/cache.h"
#include "unwind/walk/reuse.h"
#include "unwind/frame.h"
#include "unwind/memory.h"
#include "unwind/stepper.h"

/* Private to the fast engine. */

#define URS_MAPPING_HINTS 256
#define URS_RECENT_STEPS 2048

struct urs_recent_step {
	u64 key;
	union urs_step step;
};

/* A caller that may become the next frame. */
struct urs_caller {
	struct urs_regs regs;
	struct urs_frame frame;
	u64 min_sp;
	bool has_switched; /* its frame is on another stack */
	bool is_unproved; /* so the frames above it are guesses too */
};

/* One thread's state, zeroed at first. */
struct urs_walker {
	struct urs_cache cache;
	struct urs_reuse reuse;
	struct urs_frame_list frames;
	struct urs_stepper *stepper; /* or NULL */
	/* By a hash of an address: the mapping that it was last found in. */
	u32 hints[URS_MAPPING_HINTS];
	/* By stack pointer: the step that was last taken there. */
	struct urs_recent_step recent[URS_RECENT_STEPS];

	/* The walk in progress, which is at the last of @frames. */
	const struct urs_space *space;
	struct urs_frame_state frame;
	struct urs_caller caller;
	u64 address_mask; /* strips the signature from a return address */
	u64 min_sp; /* the frames so far lie below this address */
	u64 switched_from; /* the last frame's callee's sp, if on another stack */
	u32 stack_switches;
	enum urs_end guess_reason; /* why the last step had to guess, if it did */
	enum urs_end unproved_reason; /* the same for @first_unproved */
	u32 first_unproved; /* the frames from this index on are guesses; or 0 */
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

/* Returned in place of an end reason when the frame has a caller. */
#define URS_FOUND URS_END_COUNT

/* Finds the caller of the last frame by its row, or else by guessing. */
enum urs_end urs_walk_find_caller(struct urs_walker *walker,
				  struct urs_caller *caller);

/* Fills in @caller->frame from its registers; false if the ip is not mapped. */
static inline bool urs_walk_locate(const struct urs_walker *walker, u32 flags,
				   struct urs_caller *caller)
{
	u64 *ip = &caller->regs.value[walker->frame.arch->ip];

	*ip &= walker->address_mask;
	caller->frame = urs_frame_in_space(walker->space, *ip, flags);
	return caller->frame.kind != URS_FRAME_UNMAPPED;
}

/* Whether the last frame was interrupted, and so may be at any instruction. */
static inline bool urs_walk_is_interrupted(const struct urs_walker *walker)
{
	return walker->frames.list.count == 1 ||
	       !(urs_vec_last(&walker->frames.list)->flags & URS_FRAME_RETURN);
}

/* Whether the sample lacks what a rule needs, so that the rule may be right. */
static inline bool urs_end_is_lack_of_data(enum urs_end end)
{
	return end == URS_END_STACK_CUT || end == URS_END_STACK_HOLE ||
	       end == URS_END_TOP_UNKNOWN || end == URS_END_RED_ZONE ||
	       end == URS_END_UNKNOWN_REGISTER || end == URS_END_RETURN_PROBE;
}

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

/* Whether @ip is the trampoline that a uretprobe makes a function return to. */
bool urs_walk_is_probe_trampoline(const struct urs_walker *walker, u64 ip);
/* Puts the true return address into @regs, if the sample has it. */
bool urs_walk_undo_probe(const struct urs_walker *walker,
			 struct urs_regs *regs);

/* Whether the frame's ip can be a return address. */
bool urs_guess_is_plausible(struct urs_walker *walker,
			    const struct urs_frame *frame);
/* The caller of a frame that has no row; @may_search allows a stack scan. */
bool urs_guess_caller(struct urs_walker *walker, bool may_search,
		      struct urs_caller *caller);

#endif
