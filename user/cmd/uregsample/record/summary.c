// SPDX-License-Identifier: GPL-2.0
#include "cmd/uregsample/record/summary.h"

#include <math.h>

#include "base/error.h"

#define CAUSES_SHOWN 3

static void explain_cut_stacks(const struct urs_summary *summary)
{
	unsigned int ends[URS_END_COUNT + 1];
	unsigned int count = urs_summary_causes(summary, ends);

	for (unsigned int i = 0; i < urs_min(count, CAUSES_SHOWN); i++) {
		const struct urs_end_info *end = urs_end_describe(ends[i]);
		u64 samples = summary->ends[ends[i]];

		urs_note("  %llu (%.1f%%) %s%s%s", samples,
			 100.0 * (double)samples / (double)summary->samples,
			 end->text, end->remedy ? ": " : "", end->remedy ?: "");
	}
}

static void explain_losses(const struct urs_counters *counters)
{
	for (int loss = 0; loss < URS_LOSS_COUNT; loss++)
		if (counters->lost[loss])
			urs_note(
				"  %llu lost (%s): %s", counters->lost[loss],
				urs_loss_name(loss),
				loss == URS_LOSS_RING_FULL ?
					"raise --buffer-size, or sample less often" :
					"sample less often");
	if (counters->throttles)
		urs_note(
			"  the rate was held back %llu times: sample less often, or raise --cpu-budget or --max-rate",
			counters->throttles);
	if (counters->lost_map_events)
		urs_note(
			"  %llu changes to processes were missed, which may have cut some stacks",
			counters->lost_map_events);
}

void urs_record_summarize(const struct urs_profile *profile,
			  const struct urs_summary *summary, const char *path)
{
	const char *event =
		urs_profile_text(profile, urs_profile_event(profile, 1)->name);
	/* Rounded down, so that 100% means all. */
	double complete =
		floor(urs_summary_percent_complete(summary) * 10) / 10;

	if (summary->samples)
		urs_note(
			"%llu samples, %llu lost, %.1f%% complete (%s%s, from %s), in %s",
			summary->samples, summary->lost, complete, event,
			profile->events.count > 2 ? " and off-cpu" : "",
			urs_profile_text(profile, profile->source), path);
	else
		urs_note(
			"0 samples, %llu lost (%s), in %s: the target ran too little; try a longer run or a higher rate",
			summary->lost, event, path);
	explain_cut_stacks(summary);
	explain_losses(&profile->counters);
}
