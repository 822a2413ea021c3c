/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_MODEL_HEAP_H
#define URS_MODEL_HEAP_H

#include "model/info.h"

/* The events of a heap recording, in order. Its samples are all of the first. */
enum urs_heap_event {
	URS_HEAP_ALLOC_BYTES,
	URS_HEAP_ALLOC_OBJECTS,
	URS_HEAP_LIVE_BYTES,
	URS_HEAP_LIVE_OBJECTS,
	URS_HEAP_PEAK_BYTES,
	URS_HEAP_EVENTS
};

/* Appends those events to @info. */
void urs_heap_describe_events(u64 period, struct urs_source_info *info);

/* A block that was sampled, with a chance of max(@size, 1) / @period. */
struct urs_allocation {
	u64 id; /* 0 if its free will not be reported */
	u64 size;
	u64 period;
	bool is_mapping;
};

enum urs_free_cause {
	URS_FREE_RELEASED, /* by a call, or by an exec */
	URS_FREE_EXIT, /* its process has ended without freeing it */
};

/* The end of a sampled block, or of @size bytes of a mapping. */
struct urs_free {
	u64 time;
	u64 id;
	u64 size;
	enum urs_free_cause cause;
};

#endif
