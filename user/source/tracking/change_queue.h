/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SOURCE_TRACKING_CHANGE_QUEUE_H
#define URS_SOURCE_TRACKING_CHANGE_QUEUE_H

#include "source/source.h"

/* Holds changes, which arrive out of order, until their time has come. */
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
 * Gives @round those up to its time, but for any that @filter, which may be
 * NULL, turns down. They hold until the next release.
 */
void urs_change_queue_release(struct urs_change_queue *queue,
			      urs_change_filter *filter, void *context,
			      struct urs_round *round);
void urs_change_queue_free(struct urs_change_queue *queue);

#endif
