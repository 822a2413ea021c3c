/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_PROFILE_SUMMARY_H
#define URS_PROFILE_SUMMARY_H

#include "profile/profile.h"

/* Start with all zeroes. */
struct urs_summary {
	u64 samples;
	u64 complete;
	u64 lost;
	u64 ends[URS_END_COUNT + 1]; /* the last counts unknown reasons */
};

/*
 * Adds the samples of @profile from index @first on, so call it before they
 * are flushed. @lost is set, not added: a profile's counters are totals.
 */
void urs_summary_add(struct urs_summary *summary,
		     const struct urs_profile *profile, size_t first);

/* 100 if there are no samples. */
double urs_summary_percent_complete(const struct urs_summary *summary);

/* Fills @ends with why stacks were cut, the most frequent first. Returns how many. */
unsigned int urs_summary_causes(const struct urs_summary *summary,
				unsigned int ends[URS_END_COUNT + 1]);

#endif
