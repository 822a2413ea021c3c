/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_CMD_UREGSAMPLE_RECORD_SUMMARY_H
#define URS_CMD_UREGSAMPLE_RECORD_SUMMARY_H

#include "profile/summary.h"

/* What record knows when it has finished. */
struct urs_record_outcome {
	struct urs_source_info source;
	struct urs_summary summary;
	bool has_samples[URS_EVENTS_MAX + 1]; /* by the profile's event id */
	bool ended_during_delay;
	bool user_only;
};

/* Adds the samples of @profile from index @first on. */
void urs_record_outcome_add(struct urs_record_outcome *outcome,
			    const struct urs_profile *profile, size_t first);
/* Says on standard error how a recording went, and what would improve it. */
void urs_record_summarize(const struct urs_record_outcome *outcome,
			  const struct urs_counters *counters,
			  const char *path);

#endif
