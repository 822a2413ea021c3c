/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_PROFILE_AGGREGATE_H
#define URS_PROFILE_AGGREGATE_H

#include "profile/profile.h"

/*
 * Adds up the samples of a growing profile that differ only in time and weight,
 * so that its memory follows the distinct stacks. The times of the samples are
 * meaningless afterwards, and the profile must not be written to a file.
 */
struct urs_aggregator {
	struct urs_table keys;
	URS_VEC(size_t) sums; /* by key: the index of the sample to add to */
	size_t nr_done; /* the samples before this index are added up */
};

void urs_aggregator_init(struct urs_aggregator *aggregator);
void urs_aggregator_free(struct urs_aggregator *aggregator);

/* Adds up the new samples of @profile, once there are enough to matter. */
void urs_aggregate(struct urs_aggregator *aggregator,
		   struct urs_profile *profile);

#endif
