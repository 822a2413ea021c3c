/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_CMD_UREGSAMPLE_TOP_RECENT_H
#define URS_CMD_UREGSAMPLE_TOP_RECENT_H

#include "collect/collector.h"

/*
 * The samples of the last @span ns. A profile's tables only grow, so there are
 * two generations, and the older is freed as a whole.
 */
struct urs_recent {
	struct urs_profile *current; /* for the collector to fill */
	struct urs_profile *older;
	u64 span;
	u64 current_since;
	u64 older_since;
	u64 lost_earlier; /* in the generations that are gone */
};

void urs_recent_init(struct urs_recent *recent, u64 span, u64 now);
void urs_recent_free(struct urs_recent *recent);

/* Starts a generation if the current one is old or large enough. */
void urs_recent_rotate(struct urs_recent *recent,
		       struct urs_collector *collector, u64 now);

/*
 * Copies the recent samples into a new profile. Its count of lost samples is
 * from the start of sampling, not of the span.
 */
int urs_recent_snapshot(struct urs_recent *recent, u64 now,
			struct urs_profile **snapshot);

#endif
