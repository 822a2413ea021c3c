/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SOURCE_TRACKING_CPU_WATCH_H
#define URS_SOURCE_TRACKING_CPU_WATCH_H

#include "source/perf/rings.h"

/* Notices CPU hotplug, which silently ends a CPU's perf events. */
struct urs_cpu_watch {
	u64 uevents;
	s64 wall_offset;
	u64 last_check;
};

/*
 * Whether a CPU is online without a live event among @rings, which were opened
 * for all CPUs with a read_format of PERF_FORMAT_TOTAL_TIME_ENABLED. False means
 * that no CPU has lacked one at any time before the call.
 */
bool urs_cpus_have_changed(struct urs_cpu_watch *watch,
			   const struct urs_perf_rings *rings);

#endif
