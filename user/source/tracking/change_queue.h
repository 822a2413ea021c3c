/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SOURCE_TRACKING_CHANGE_QUEUE_H
#define URS_SOURCE_TRACKING_CHANGE_QUEUE_H

#include "source/source.h"

/* Sorts changes, which arrive out of order, and releases them round by round. */
struct urs_change_queue {
	URS_VEC(struct urs_queued_change) waiting;
	URS_VEC(struct urs_change) released;
	u64 arrivals;
};

struct urs_queued_change {
	struct urs_change change;
	u64 arrival;
};

typedef bool urs_change_filter(void *context, const struct urs_change *change);

/* Copies @change and its path. */
void urs_change_queue_add(struct urs_change_queue *queue,
			  const struct urs_change *change);
/*
 * Gives @round the changes up to its time that @filter accepts, or all of them
 * if @filter is NULL. They are valid until the next release.
 */
void urs_change_queue_release(struct urs_change_queue *queue,
			      urs_change_filter *filter, void *context,
			      struct urs_round *round);
void urs_change_queue_free(struct urs_change_queue *queue);

#endif
