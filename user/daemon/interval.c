// SPDX-License-Identifier: GPL-2.0
#include <malloc.h>

#include "base/clock.h"
#include "base/file.h"
#include "daemon/state.h"
#include "daemon/store/outbox.h"
#include "daemon/store/retention.h"
#include "daemon/store/store.h"

/* A sweep looks at every file, so a crowded folder gets fewer of them. */
#define SWEEP_PAUSE_PER_FILE NSEC_PER_MSEC

void urs_interval_sweep(struct urs_daemon *daemon)
{
	urs_log_limit_update(&daemon->sweeping,
			     urs_retention_enforce(daemon->config,
						   &daemon->stats));
	daemon->next_sweep =
		urs_clock_now() + daemon->stats.stored * SWEEP_PAUSE_PER_FILE;
}

/* The folder may have been deleted, or mounted over. */
static int reclaim_folder(struct urs_daemon *daemon)
{
	const char *folder = daemon->config->directory;
	int lock, error;

	if (urs_store_holds(daemon->folder_lock, folder))
		return 0;
	error = urs_store_claim(folder, -1, -1, &lock);
	if (error)
		return error;
	close(daemon->folder_lock);
	daemon->folder_lock = lock;
	return 0;
}

static void keep(struct urs_daemon *daemon, struct urs_profile *profile)
{
	const struct urs_config *config = daemon->config;
	bool to_push = config->push.url && profile->samples.count;
	struct urs_profile_name name;
	int error = reclaim_folder(daemon);

	error = error ?: urs_store_write(config->directory, profile, &name);
	urs_log_limit_update(&daemon->writing, error);
	if (error) {
		daemon->stats.write_failures++;
		return;
	}
	daemon->stats.written++;
	if (to_push)
		urs_log_limit_update(&daemon->queueing,
				     urs_outbox_add(config->directory, &name));
}

void urs_interval_end(struct urs_daemon *daemon)
{
	struct urs_profile *profile =
		urs_sampler_cut(&daemon->sampler, &daemon->stats);
	u64 end = profile->end_time, interval = daemon->config->interval;

	/* On time, the beat is kept. Early or very late, it starts anew. */
	if (end < daemon->interval_end || end - daemon->interval_end > interval)
		daemon->interval_end = end;
	daemon->interval_end += interval;

	if (profile->end_time > profile->start_time || profile->samples.count)
		keep(daemon, profile);
	urs_profile_free(profile);
	if (urs_clock_now() >= daemon->next_sweep)
		urs_interval_sweep(daemon);
	if (daemon->config->push.url)
		urs_pusher_notify(daemon->pusher);
	/* One busy interval must not set the daemon's size for good. */
	malloc_trim(0);
}
