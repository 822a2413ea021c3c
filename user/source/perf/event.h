/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SOURCE_PERF_EVENT_H
#define URS_SOURCE_PERF_EVENT_H

#include "source/config.h"
#include "source/perf/rings.h"

/* One sampling event of the perf source. */
struct urs_perf_event {
	struct urs_perf_layout layout;
	struct urs_perf_rings rings;
	/* Those before the last CPU hotplug, until they have been read. */
	struct urs_perf_rings former_rings;
};

/*
 * Opens @counter, disabled, in @scope. The caller has described it in @info, to
 * which this adds the rate.
 */
int urs_perf_event_create(const struct urs_source_config *config,
			  const struct urs_event_config *counter,
			  const struct urs_perf_scope *scope, int epoll_fd,
			  struct urs_event_info *info,
			  struct urs_perf_event *event);

#endif
