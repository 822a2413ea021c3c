/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_PROFILE_SUMMARY_H
#define URS_PROFILE_SUMMARY_H

#include "profile/profile.h"

/* The weights of samples that can be added up: all time, or one other event. */
struct urs_summary_weights {
	u64 samples;
	double total; /* without @lost */
	double guessed; /* of complete stacks that have a guessed frame */
	double lost;
	double ends[URS_END_COUNT + 1];
};

/* Start with all zeroes. The integers count samples. */
struct urs_summary {
	u64 samples;
	u64 complete;
	u64 lost;
	u64 ends[URS_END_COUNT + 1]; /* the last counts unknown reasons */
	u64 guest;
	u64 kernel_chain_cut;
	u64 scaled;
	/* By event id. Time on and off the CPU is together, at index 0. */
	struct urs_summary_weights weights[URS_EVENTS_MAX + 1];
};

/*
 * Adds the samples of @profile from index @first on, so call it before they
 * are flushed. @lost is set, not added: a profile's counters are totals.
 */
void urs_summary_add(struct urs_summary *summary,
		     const struct urs_profile *profile, size_t first);

/*
 * Shares of the samples' weight. Events in different units each count in
 * proportion to their samples.
 */

/* 100 if there are no samples. */
double urs_summary_percent_complete(const struct urs_summary *summary);
/* The complete stacks that rest on a guess. The others are proved. */
double urs_summary_percent_guessed(const struct urs_summary *summary);
double urs_summary_percent_ended(const struct urs_summary *summary,
				 unsigned int end);
/* The weight that is known to be lost, as a share of the weight with it. */
double urs_summary_percent_lost(const struct urs_summary *summary);

/* Fills @ends with why stacks were cut, the heaviest first. Returns how many. */
unsigned int urs_summary_causes(const struct urs_summary *summary,
				unsigned int ends[URS_END_COUNT + 1]);

#endif
