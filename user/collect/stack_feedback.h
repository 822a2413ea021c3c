/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_COLLECT_STACK_FEEDBACK_H
#define URS_COLLECT_STACK_FEEDBACK_H

#include "source/source.h"
#include "unwind/unwind.h"

/*
 * Improves the module's later samples of a stack by what unwinding has found:
 * where its top is, and which of its pages are swapped out.
 */

/* One thread's state. All but @source starts as zeroes. */
struct urs_stack_feedback {
	struct urs_source *source; /* or NULL for no feedback */
	u64 swap_since;
	u64 swap_budget; /* bytes that may still be read in that second */
	/* The last stack with holes that was looked at, and when. */
	u32 checked_tid;
	u64 checked_at;
};

/* Uses @unwinder, so the frames of @backtrace may be gone afterwards. */
void urs_stack_feedback_add(struct urs_stack_feedback *feedback,
			    struct urs_unwinder *unwinder,
			    const struct urs_space *space,
			    const struct urs_record *record,
			    const struct urs_backtrace *backtrace);

#endif
