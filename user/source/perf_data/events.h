/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SOURCE_PERF_DATA_EVENTS_H
#define URS_SOURCE_PERF_DATA_EVENTS_H

#include "base/map.h"
#include "base/vec.h"
#include "source/perf/record.h"

/*
 * The events of a perf.data file. Each has a layout. Those that take samples
 * are also in @info; for a dummy event, the layout's index is URS_EVENTS_MAX.
 */
struct urs_perf_events {
	struct urs_source_info *info;
	URS_VEC(struct urs_perf_layout) layouts;
	struct urs_map layout_of_id; /* to the index, plus 1 */
	u64 with_unknown_settings; /* a bit for each event in @info */
};

/* Fails if @attr asks for sample fields that we do not know the size of. */
int urs_perf_events_add(struct urs_perf_events *events, struct urs_cursor attr,
			struct urs_cursor ids);
void urs_perf_events_rename(struct urs_perf_events *events,
			    const struct urs_perf_layout *layout,
			    const char *name);
/* Call it once all events have their names. @file is for the warnings. */
void urs_perf_events_finish(struct urs_perf_events *events, const char *file);
void urs_perf_events_free(struct urs_perf_events *events);

const struct urs_perf_layout *
urs_perf_events_find(const struct urs_perf_events *events, u64 id);
/* The event that wrote @record. NULL only for a sample with an unknown id. */
const struct urs_perf_layout *
urs_perf_events_of_record(const struct urs_perf_events *events,
			  const struct perf_event_header *record);

static inline bool
urs_perf_events_is_off_cpu(const struct urs_perf_events *events,
			   const struct urs_perf_layout *layout)
{
	return layout->event < URS_EVENTS_MAX &&
	       events->info->events[layout->event].kind == URS_EVENT_OFF_CPU;
}

#endif
