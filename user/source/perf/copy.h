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

/* Moves the records up to copy->time. If @pids has any, drops other samples. */
void urs_perf_copy_ring(const struct urs_perf_event *event,
			struct urs_perf_ring *ring, const struct urs_ids *pids,
			struct urs_ring_copy *copy);
/* Takes one record off such a copy. Returns 1, or 0 to skip it. */
int urs_perf_parse_copy(const struct urs_perf_event *event,
			struct urs_cursor *bytes, struct urs_record *record);

#endif
