/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_FORMAT_MODEL_MEASURE_H
#define URS_FORMAT_MODEL_MEASURE_H

#include "profile/profile.h"

#define URS_OFF_CPU_FRAME "[off-cpu]"
#define URS_RUNNABLE_FRAME "[runnable]"

/*
 * A measure is a set of samples whose weights can be added up: those of one
 * event, or those of time on and off the CPU together.
 */
struct urs_measure {
	const char *name; /* the event's (any bytes), or "wall" */
	enum urs_unit unit; /* URS_UNIT_CPU_NS for "wall" */
	bool wall;
	bool has_event[UINT8_MAX + 1];
	u64 samples; /* including those skipped at a lowered rate */
	u64 weight;
	u64 runnable; /* the part of @weight that was spent on the run queue */
	u64 lost_weight; /* the part of @weight that stands for lost samples */
	/* What counts are in: "samples", "events", "microseconds", "bytes", ... */
	const char *count_unit;
	u64 weight_per_count; /* never 0 */
	bool by_weight; /* false only if the recording has no periods */
};

struct urs_event_sums {
	u64 recorded; /* the samples that the recording holds */
	/* The others are as in struct urs_measure. */
	u64 samples;
	u64 weight;
	u64 runnable;
	u64 lost_weight;
};

/* Adds up the samples of each event. @sums is indexed by the event's id. */
void urs_event_sums_find(const struct urs_profile *profile,
			 struct urs_event_sums sums[UINT8_MAX + 1]);

struct urs_measures {
	URS_VEC(struct urs_measure) list;
};

/* Finds at least one, even in an empty profile. Free with urs_vec_free(). */
void urs_measures_find(const struct urs_profile *profile,
		       struct urs_measures *measures);
/* Picks the first measure. With @warn, prints a warning for each other one. */
void urs_measure_main(const struct urs_profile *profile, bool warn,
		      struct urs_measure *measure);

static inline bool urs_measure_is_time(const struct urs_measure *measure)
{
	return measure->unit == URS_UNIT_CPU_NS ||
	       measure->unit == URS_UNIT_OFF_CPU_NS;
}

/*
 * What a sample adds to a sum: its period, which is in ns if the measure is
 * time. Every format weighs samples with this function.
 */
static inline u64 urs_measure_weigh(const struct urs_measure *measure,
				    const struct urs_profile_sample *sample)
{
	return measure->by_weight ? sample->weight : sample->count ?: 1;
}

/*
 * The frame that formats add below a wait, "[runnable]" or "[off-cpu]". NULL
 * for other samples, and for blocked time with neither a waker nor time on the CPU
 * to tell it from.
 */
const char *urs_measure_wait_frame(const struct urs_profile *profile,
				   const struct urs_measure *measure,
				   const struct urs_profile_sample *sample);

/* Converts a sum of weights to @count_unit. Never rounds down to 0. */
u64 urs_measure_count(const struct urs_measure *measure, u64 sum);

struct urs_amount {
	char text[32];
};

/* Formats a sum of weights: "1.25 s", "830 us", "1.5 MiB", or a count. */
struct urs_amount urs_measure_amount(const struct urs_measure *measure,
				     u64 sum);

#endif
