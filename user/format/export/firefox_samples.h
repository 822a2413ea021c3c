/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_FORMAT_EXPORT_FIREFOX_SAMPLES_H
#define URS_FORMAT_EXPORT_FIREFOX_SAMPLES_H

#include "base/json.h"
#include "format/model/timeline.h"

/*
 * Gecko's samples have no weight: each stands for one interval. So a heavy
 * sample or a long wait becomes several, and what is left of an interval is
 * carried over to the thread's next sample.
 */
struct urs_gecko_clock {
	u64 origin; /* the profile's time that Gecko calls 0 */
	u64 interval; /* ns */
	u64 rows_max;
	/* The measure that says how busy a thread is, or NULL. */
	const struct urs_measure *cpu;
};

void urs_gecko_clock_init(struct urs_gecko_clock *clock,
			  const struct urs_profile *profile,
			  const struct urs_measures *measures);

/* Writes one thread's rows of stack, time, responsiveness and threadCPUDelta. */
struct urs_gecko_samples {
	const struct urs_gecko_clock *clock;
	struct urs_json *json;
	const struct urs_measure *measure;
	u64 step; /* the weight of one row */
	u64 carried;
	bool started;
	u64 time; /* of the last row, in ns from the origin */
};

void urs_gecko_samples_init(struct urs_gecko_samples *samples,
			    const struct urs_gecko_clock *clock,
			    const struct urs_measure *measure,
			    struct urs_json *json);
/* @stack is the index in the thread's stack table plus one, or 0 for none. */
void urs_gecko_samples_add(struct urs_gecko_samples *samples,
			   const struct urs_timeline_entry *entry, u32 stack);

#endif
