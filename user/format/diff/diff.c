// SPDX-License-Identifier: GPL-2.0
#include "format/diff/diff.h"

char *urs_diff_describe(const struct urs_diff *diff)
{
	static const char *const scales[] = {
		[URS_DIFF_PER_RUN] = "per run",
		[URS_DIFF_PER_SECOND] = "per second",
		[URS_DIFF_RELATIVE] = "scaled to the same total",
	};
	const u32 *counts = diff->nr_runs;

	if (counts[URS_DIFF_BEFORE] == 1 && counts[URS_DIFF_AFTER] == 1)
		return diff->scale == URS_DIFF_PER_RUN ?
			       NULL :
			       urs_strdup(scales[diff->scale]);
	return urs_format("%s, mean of %s%u profile%s before and %u after",
			  scales[diff->scale],
			  diff->only_fastest ? "the fastest " : "",
			  counts[URS_DIFF_BEFORE],
			  counts[URS_DIFF_BEFORE] == 1 ? "" : "s",
			  counts[URS_DIFF_AFTER]);
}

void urs_diff_free(struct urs_diff *diff)
{
	urs_profile_free(diff->profile);
	free(diff->description);
	free(diff->functions);
}
