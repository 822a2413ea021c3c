/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_FORMAT_MODEL_TIMELINE_H
#define URS_FORMAT_MODEL_TIMELINE_H

#include "format/model/call_tree.h"

struct urs_timeline_entry {
	const struct urs_profile_sample *sample;
	u32 thread; /* a child of the tree's root */
	u32 leaf; /* @thread itself if the stack is empty */
	bool blocked; /* a wait of either kind: see urs_measure_wait_frame() */
};

/* The samples of one measure, sorted by thread and then by time. */
struct urs_timeline {
	struct urs_call_tree *tree;
	URS_VEC(struct urs_timeline_entry) entries;
};

void urs_timeline_init(struct urs_timeline *timeline,
		       const struct urs_profile *profile,
		       const struct urs_measure *measure);
void urs_timeline_free(struct urs_timeline *timeline);

/* Counts the samples from index @first on that belong to the same thread. */
size_t urs_timeline_thread_length(const struct urs_timeline *timeline,
				  size_t first);

#endif
