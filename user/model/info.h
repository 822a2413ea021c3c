/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_MODEL_INFO_H
#define URS_MODEL_INFO_H

#include "model/file_ref.h"
#include "model/machine.h"

/* The CPU of samples from perf without --sample-cpu. Profiles store it. */
#define URS_NO_CPU UINT16_MAX

/* What makes an event take a sample. */
enum urs_event_kind {
	URS_EVENT_COUNTER, /* a perf counter or clock overflows */
	URS_EVENT_FUNCTION, /* a task enters a function */
	URS_EVENT_OFF_CPU, /* a thread leaves the CPU, until its switch-in */
	URS_EVENT_HEAP, /* a block is allocated: see model/heap.h */
};

/* What a sample's weight counts. Profiles store these numbers: only append. */
enum urs_unit {
	URS_UNIT_EVENTS,
	URS_UNIT_CPU_NS,
	URS_UNIT_OFF_CPU_NS,
	URS_UNIT_CALLS,
	URS_UNIT_BYTES,
	URS_UNIT_OBJECTS,
};

static inline bool urs_unit_is_heap(u32 unit)
{
	return unit == URS_UNIT_BYTES || unit == URS_UNIT_OBJECTS;
}

/* Why samples were lost. Profiles store these numbers: only append. */
enum urs_loss {
	URS_LOSS_RING_FULL,
	URS_LOSS_BUSY, /* the CPU was still taking the previous sample */
	URS_LOSS_OTHER,
	URS_LOSS_COUNT
};

/* "ring-full", ... */
const char *urs_loss_name(enum urs_loss loss);

/* Why the rate of an event has changed. */
enum urs_throttle {
	URS_THROTTLE_KERNEL, /* perf paused the event until the next tick */
	URS_THROTTLE_MAX_RATE,
	URS_THROTTLE_CPU_BUDGET,
	URS_THROTTLE_RING_FULL,
	URS_THROTTLE_RECOVERED,
};

struct urs_counters {
	u64 lost[URS_LOSS_COUNT];
	u64 ring_bytes;
	u64 throttles; /* times that the rate was held back or lowered */
	u64 lost_map_events;
	u64 throttle_reasons; /* a bit for each enum urs_throttle; not stored */
};

u64 urs_counters_lost(const struct urs_counters *counters);
void urs_counters_add(struct urs_counters *total,
		      const struct urs_counters *more);

#define URS_EVENT_NAME_SIZE 128

struct urs_event_info {
	char name[URS_EVENT_NAME_SIZE];
	enum urs_unit unit;
	u64 frequency;
	u64 period;
	enum urs_event_kind kind;
};

#define URS_EVENTS_MAX 64

/* The limits of a live source, with defaults resolved. 0 where it has none. */
struct urs_source_limits {
	u64 stack_size;
	u64 ring_size;
	u64 max_rate; /* samples a second on each CPU */
	u64 max_frequency; /* the most that @max_rate can be */
	double cpu_budget; /* percent */
};

/* What a source knows as soon as it is open. */
struct urs_source_info {
	const char *name; /* "device", "perf", "perf.data" or "capture" */
	bool live;
	enum urs_machine machine; /* the kernel's */
	struct urs_kernel_ref kernel;
	char hostname[65];
	char command[256]; /* the command that a file recorded, or "" */
	s64 wall_offset; /* add it to a time for ns since the epoch; or 0 */
	u64 size; /* of a file in bytes, or 0 */
	struct urs_source_limits limits;
	u32 nr_events;
	struct urs_event_info events[URS_EVENTS_MAX];
	/* For urs_recipes_add(); NULL for a source that takes none. */
	const struct urs_recipes *recipes;
};

#endif
