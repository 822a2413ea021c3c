// SPDX-License-Identifier: GPL-2.0
#include <malloc.h>

#include "daemon/state.h"

void urs_interval_set_end(struct urs_daemon *daemon, u64 time)
{
	daemon->interval_end = time;
	urs_collector_split_waits_at(daemon->sampler.collector, time);
}

void urs_interval_end(struct urs_daemon *daemon)
{
	struct urs_profile *profile =
		urs_sampler_cut(&daemon->sampler, &daemon->stats);
	u64 end = profile->end_time, interval = daemon->config->interval;

	/* Keep the schedule, unless this interval ended early or very late. */
	if (end < daemon->interval_end || end - daemon->interval_end > interval)
		daemon->interval_end = end;
	urs_interval_set_end(daemon, daemon->interval_end + interval);

	if (profile->end_time > profile->start_time || profile->samples.count)
		urs_store_thread_add(daemon->store, profile);
	urs_profile_free(profile);
	/* Give memory back, or one busy interval would set the size for good. */
	malloc_trim(0);
}
