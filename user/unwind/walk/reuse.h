/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_UNWIND_WALK_REUSE_H
#define URS_UNWIND_WALK_REUSE_H

#include "unwind/frame.h"
#include "unwind/memory.h"
#include "unwind/walk/cache.h"

/*
 * Reuses the outer frames of a thread's last sample. They are kept only if steps
 * alone led through them to the root. A step depends on the ip, the stack and
 * frame pointers and two words of the stack, so a walk that arrives with the same
 * registers, below unchanged words, would find the same frames again.
 */

struct urs_kept_frame {
	u64 ip;
	u64 sp;
	u64 fp;
	u32 mapping;
	/* Where its step read the caller's registers, below the caller's sp. */
	u16 return_depth;
	u16 fp_depth; /* 0 if no outer step depends on that word */
	bool needs_fp; /* this step or an outer one depends on @fp */
};

struct urs_kept_stack {
	u64 space;
	u64 window; /* the id of the window in which the frames were last seen */
	URS_VEC(struct urs_kept_frame) frames; /* the root first */
};

/* What a frame of the current walk would add to a kept one. */
struct urs_taken_step {
	u64 fp;
	union urs_step step;
};

struct urs_reuse {
	bool disabled;
	struct urs_kept_stack *stacks; /* by thread id */
	size_t bytes;

	/* The walk in progress. */
	struct urs_kept_stack *stack; /* or NULL */
	u64 window;
	size_t proved; /* so many of its frames still lead to the root */
	URS_VEC(struct urs_taken_step) steps; /* by the index of the frame */
};

void urs_reuse_begin(struct urs_reuse *reuse, const struct urs_space *space,
		     const struct urs_user_state *state, u64 address_mask);
void urs_reuse_free(struct urs_reuse *reuse);

/* No frame with a lower stack pointer can be a proved one. */
static inline u64 urs_reuse_lowest_sp(const struct urs_reuse *reuse)
{
	return reuse->proved ?
		       reuse->stack->frames.items[reuse->proved - 1].sp :
		       UINT64_MAX;
}

/* Whether a caller with these registers is a proved frame. @sp must only rise. */
static inline bool urs_reuse_meets(struct urs_reuse *reuse, u64 ip, u64 sp,
				   u64 fp)
{
	for (; urs_reuse_lowest_sp(reuse) <= sp && reuse->proved;
	     reuse->proved--) {
		const struct urs_kept_frame *kept =
			&reuse->stack->frames.items[reuse->proved - 1];

		if (kept->sp == sp && kept->ip == ip &&
		    (!kept->needs_fp || kept->fp == fp))
			return true;
	}
	return false;
}

/*
 * Steps have led from the frame @first to the last of @frames, which is the root
 * or, with @has_met, a proved frame. Completes @frames, and keeps them.
 */
void urs_reuse_finish(struct urs_reuse *reuse, struct urs_frame_list *frames,
		      size_t first, bool has_met);

#endif
