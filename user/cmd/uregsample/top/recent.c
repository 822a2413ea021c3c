// SPDX-License-Identifier: GPL-2.0
#include "cmd/uregsample/top/recent.h"

#include "profile/merge.h"
#include "profile/time_range.h"

/* Bounds memory: with more samples and nodes, the view covers less time. */
#define GENERATION_RECORDS_MAX 500000

void urs_recent_init(struct urs_recent *recent, u64 span, u64 now)
{
	*recent = (struct urs_recent){
		.current = urs_profile_new(),
		.older = urs_profile_new(),
		.span = span,
		.current_since = now,
		.older_since = now,
	};
}

void urs_recent_free(struct urs_recent *recent)
{
	urs_profile_free(recent->current);
	urs_profile_free(recent->older);
}

void urs_recent_rotate(struct urs_recent *recent,
		       struct urs_collector *collector, u64 now)
{
	const struct urs_profile *current = recent->current;

	if (now - recent->current_since < recent->span &&
	    current->samples.count + current->nodes.count <
		    GENERATION_RECORDS_MAX)
		return;
	recent->lost_earlier += urs_counters_lost(&recent->older->counters);
	urs_profile_free(recent->older);
	recent->older = recent->current;
	recent->older_since = recent->current_since;
	recent->current = urs_profile_new();
	recent->current_since = now;
	urs_collector_restart(collector);
}

int urs_recent_snapshot(struct urs_recent *recent, u64 now,
			struct urs_profile **snapshot)
{
	u64 since =
		urs_max(now - urs_min(now, recent->span), recent->older_since);
	struct urs_profile *merged = urs_profile_new();
	int error;

	urs_profile_keep_times(recent->older, since, UINT64_MAX);
	urs_profile_keep_times(recent->current, since, UINT64_MAX);
	error = urs_profile_merge(merged, recent->older, 0);
	error = error ?: urs_profile_merge(merged, recent->current, 0);
	if (error) {
		urs_profile_free(merged);
		return error;
	}
	merged->start_time = since;
	merged->end_time = now;
	merged->counters.lost[URS_LOSS_OTHER] += recent->lost_earlier;
	*snapshot = merged;
	return 0;
}
