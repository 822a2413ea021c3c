// SPDX-License-Identifier: GPL-2.0
#include <malloc.h>

#include "base/clock.h"
#include "base/file.h"
#include "daemon/state.h"
#include "daemon/store/outbox.h"
#include "daemon/store/retention.h"
#include "daemon/store/store.h"

/* Retention looks at every file, so it runs less often in a large folder. */
#define RETENTION_PAUSE_PER_FILE NSEC_PER_MSEC

void urs_interval_apply_retention(struct urs_daemon *daemon)
{
	urs_log_limit_update(&daemon->deleting,
			     urs_retention_enforce(daemon->config,
						   &daemon->stats));
	daemon->next_retention =
		urs_clock_now() +
		daemon->stats.stored * RETENTION_PAUSE_PER_FILE;
}

/* Makes and locks the folder again if it was deleted or mounted over. */
static int relock_folder(struct urs_daemon *daemon)
{
	const char *folder = daemon->config->directory;
	int lock, error;

	if (urs_store_is_locked(daemon->folder_lock, folder))
		return 0;
	error = urs_store_lock(folder, -1, -1, &lock);
	if (error)
		return error;
	close(daemon->folder_lock);
	daemon->folder_lock = lock;
	return 0;
}

static void store_profile(struct urs_daemon *daemon,
			  struct urs_profile *profile)
{
	const struct urs_config *config = daemon->config;
	bool to_push = config->push.url && profile->samples.count;
	struct urs_profile_name name;
	int error = relock_folder(daemon);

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

	/* Keep the schedule, unless this interval ended early or very late. */
	if (end < daemon->interval_end || end - daemon->interval_end > interval)
		daemon->interval_end = end;
	daemon->interval_end += interval;

	if (profile->end_time > profile->start_time || profile->samples.count)
		store_profile(daemon, profile);
	urs_profile_free(profile);
	if (urs_clock_now() >= daemon->next_retention)
		urs_interval_apply_retention(daemon);
	if (daemon->config->push.url)
		urs_pusher_notify(daemon->pusher);
	/* Give memory back, or one busy interval would set the size for good. */
	malloc_trim(0);
}
