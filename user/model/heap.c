// SPDX-License-Identifier: GPL-2.0
#include "model/heap.h"

void urs_heap_describe_events(u64 period, struct urs_source_info *info)
{
	static const struct urs_event_info events[URS_HEAP_EVENTS] = {
		[URS_HEAP_ALLOC_BYTES] = { "alloc-bytes", URS_UNIT_BYTES },
		[URS_HEAP_ALLOC_OBJECTS] = { "alloc-objects",
					     URS_UNIT_OBJECTS },
		[URS_HEAP_LIVE_BYTES] = { "live-bytes", URS_UNIT_BYTES },
		[URS_HEAP_LIVE_OBJECTS] = { "live-objects", URS_UNIT_OBJECTS },
		[URS_HEAP_PEAK_BYTES] = { "peak-bytes", URS_UNIT_BYTES },
	};

	for (int i = 0; i < URS_HEAP_EVENTS; i++) {
		struct urs_event_info *event = &info->events[info->nr_events++];

		*event = events[i];
		event->kind = URS_EVENT_HEAP;
		event->period = period;
	}
}
