/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_HEAP_TRACKER_H
#define URS_HEAP_TRACKER_H

#include "base/map.h"
#include "model/heap.h"
#include "profile/profile.h"

struct urs_heap_block;
struct urs_heap_step;

/*
 * Pairs sampled allocations with their frees, and makes the samples of the other
 * heap events. Each has the time and the stack of its allocation. The profile's
 * heap events have consecutive ids. All zeroes is a new tracker.
 */
struct urs_heap_tracker {
	URS_VEC(struct urs_heap_step) steps; /* of the round so far */
	struct urs_map live; /* struct urs_heap_block, by id */
	u64 nr_blocks; /* that have been allocated */
	u64 bytes; /* the estimate of what is live */

	u64 peak_bytes;
	u64 peak_blocks; /* @nr_blocks at the peak */
	/* What was live at the peak, and has been freed since. */
	URS_VEC(struct urs_profile_sample) freed_since_peak;
};

/*
 * The profile's last sample, of alloc-bytes, is that of @allocation. Its stack is
 * cut back to the allocator's caller. It is taken out again if it shows an
 * allocator that maps memory for its own blocks.
 */
void urs_heap_tracker_allocate(struct urs_heap_tracker *tracker,
			       const struct urs_allocation *allocation,
			       struct urs_profile *profile);
void urs_heap_tracker_release(struct urs_heap_tracker *tracker,
			      const struct urs_free *freed);
/* Goes through what was added, in time order. No free may precede its block. */
void urs_heap_tracker_end_round(struct urs_heap_tracker *tracker,
				struct urs_profile *profile);
/* Adds the samples of what is live, and of the peak. */
void urs_heap_tracker_finish(struct urs_heap_tracker *tracker,
			     struct urs_profile *profile);
void urs_heap_tracker_free(struct urs_heap_tracker *tracker);

#endif
