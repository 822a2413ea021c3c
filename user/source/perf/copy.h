/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SOURCE_PERF_COPY_H
#define URS_SOURCE_PERF_COPY_H

#include "base/cursor.h"
#include "source/perf/event.h"
#include "source/ring_thread.h"

/*
 * Copies of a sampling event's records. The kernel gives each sample room for
 * the largest stack, and a copy leaves out the part that is unused.
 */

/* The samples to keep, where perf_event_open takes more than was asked for. */
struct urs_perf_filter {
	struct urs_ids pids; /* none: those of any process */
	bool with_idle;
};

/*
 * Moves the records of @rings up to copy->time, each ring's into a partition.
 * @is_last says that their event is disabled, and will not be read again.
 */
void urs_perf_copy_rings(const struct urs_perf_layout *layout,
			 struct urs_perf_rings *rings,
			 const struct urs_perf_filter *filter, bool is_last,
			 struct urs_ring_copy *copy);
/* Takes one record off a copy of @events. Returns 1, or 0 to skip it. */
int urs_perf_parse_copy(const struct urs_perf_event *events,
			struct urs_cursor *bytes, struct urs_record *record);

#endif
