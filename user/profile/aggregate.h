/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_PROFILE_AGGREGATE_H
#define URS_PROFILE_AGGREGATE_H

#include "profile/waits/wait.h"

/*
 * Adds up the samples of a growing profile that differ only in time and weight,
 * so that its memory follows the distinct stacks. The times of the samples are
 * meaningless afterwards, and the profile must not be written to a file. Waits
 * that may be the longest of their kind stay apart, with their times.
 */
struct urs_aggregator {
	struct urs_table keys;
	URS_VEC(size_t) sums; /* by key: the index of the sample to add to */
	URS_VEC(u64) longest; /* by key: the length of its longest wait */
	u64 runners_up[URS_LONGEST_WAITS]; /* the longest of the other waits */
	bool has_wakers; /* then nothing is added up: profile/waits/gil.h needs times */
	size_t nr_done; /* the samples before this index are added up */
};

void urs_aggregator_init(struct urs_aggregator *aggregator);
void urs_aggregator_free(struct urs_aggregator *aggregator);

/* Adds up the new samples of @profile, once there are enough to matter. */
void urs_aggregate(struct urs_aggregator *aggregator,
		   struct urs_profile *profile);

#endif
