/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_DAEMON_STATE_H
#define URS_DAEMON_STATE_H

#include "daemon/config/file.h"
#include "daemon/metrics/exporter.h"
#include "daemon/sampler.h"
#include "daemon/store_thread.h"

/* The running daemon. It belongs to the main thread. */
struct urs_daemon {
	const struct urs_config_origin *origin;
	struct urs_config *config;
	struct urs_stats stats;
	bool stopping;

	struct urs_sampler sampler;
	struct urs_store_thread *store;
	struct urs_pusher *pusher;
	struct urs_exporter *exporter;

	u64 interval_end; /* compared with the samples' time, not the clock */
};

/* interval.c. Waits that are still open at @time will be split there. */
void urs_interval_set_end(struct urs_daemon *daemon, u64 time);
/* Stores the profile so far, and starts the next interval. */
void urs_interval_end(struct urs_daemon *daemon);

/* reload.c. Fails only if the daemon cannot go on. */
int urs_daemon_reload(struct urs_daemon *daemon);

#endif
