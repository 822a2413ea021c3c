/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SOURCE_LIVE_H
#define URS_SOURCE_LIVE_H

#include "source/tracking/sideband.h"

/* What the two live sources have in common. */
struct urs_live {
	struct urs_source source;
	struct urs_sideband *sideband;
	int epoll_fd;
	bool ended;
	bool cpus_changed; /* a CPU has gone offline or come online */
};

/* After a failure, @live still needs its urs_live_close(). */
int urs_live_init(struct urs_live *live, const struct urs_source_ops *ops,
		  const struct urs_source_config *config, const char *name);
void urs_live_close(struct urs_live *live);

/*
 * Waits for a ring's watermark or a timeout, and starts a round that reaches up
 * to now. Every change that a record of the round depends on is in the rings
 * by then. Calls @stop before the last round, and returns false after it.
 */
bool urs_live_begin_round(struct urs_live *live,
			  void (*stop)(struct urs_live *live),
			  struct urs_round *round);

int urs_device_source_open(const struct urs_source_config *config,
			   struct urs_source **source);
int urs_perf_source_open(const struct urs_source_config *config,
			 struct urs_source **source);

#endif
