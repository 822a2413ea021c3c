// SPDX-License-Identifier: GPL-2.0
#include "format/export/firefox_samples.h"

#include "base/clock.h"

/* A row stands for more if there would be this many more rows than samples. */
#define EXTRA_ROWS_MAX 1000000

static bool shows_cpu_use(const struct urs_measure *measure)
{
	return measure->by_weight && (measure->unit == URS_UNIT_CPU_NS ||
				      (measure->unit == URS_UNIT_EVENTS &&
				       strstr(measure->name, "cycles")));
}

/* The time between the samples of a running thread, where that is known. */
static u64 sampling_interval(const struct urs_profile *profile,
			     const struct urs_measure *measure)
{
	u64 weight = 0, count = 0, frequency = 0;

	urs_vec_for_each(sample, &profile->samples) {
		const struct urs_event_type *event =
			urs_profile_event(profile, sample->event);

		if (!measure->has_event[sample->event] ||
		    sample->flags & URS_SAMPLE_LOST ||
		    event->unit == URS_UNIT_OFF_CPU_NS)
			continue;
		weight += urs_measure_weigh(measure, sample);
		count += sample->count ?: 1;
		frequency = event->frequency;
	}
	if (count && urs_measure_is_time(measure))
		return weight / count;
	return frequency ? NSEC_PER_SEC / frequency : NSEC_PER_MSEC;
}

void urs_gecko_clock_init(struct urs_gecko_clock *clock,
			  const struct urs_profile *profile,
			  const struct urs_measures *measures)
{
	u64 time = 0;

	*clock = (struct urs_gecko_clock){
		.origin = profile->start_time ?: UINT64_MAX,
		.rows_max = profile->samples.count + EXTRA_ROWS_MAX,
	};
	for (size_t i = 0; i < measures->list.count; i++) {
		const struct urs_measure *measure = &measures->list.items[i];

		if (!clock->cpu && shows_cpu_use(measure))
			clock->cpu = measure;
		urs_vec_for_each(sample, &profile->samples)
			if (urs_measure_is_time(measure) &&
			    measure->has_event[sample->event] &&
			    __builtin_add_overflow(
				    time, urs_measure_weigh(measure, sample),
				    &time))
				time = UINT64_MAX;
	}
	urs_vec_for_each(sample, &profile->samples)
		clock->origin = urs_min(clock->origin, sample->time);
	if (clock->origin == UINT64_MAX)
		clock->origin = 0;
	clock->interval = urs_max(
		sampling_interval(profile, clock->cpu ?: measures->list.items),
		time / clock->rows_max + 1);
}

void urs_gecko_samples_init(struct urs_gecko_samples *samples,
			    const struct urs_gecko_clock *clock,
			    const struct urs_measure *measure,
			    struct urs_json *json)
{
	u64 step = clock->interval;

	if (!urs_measure_is_time(measure))
		step = urs_max(measure->weight / urs_max(measure->samples, 1),
			       measure->weight / clock->rows_max + 1);
	*samples = (struct urs_gecko_samples){ clock, json, measure, step,
					       step / 2 };
}

/* A row without a CPU delta is drawn at full height. */
static void put_row(struct urs_gecko_samples *samples, u32 stack, u64 time,
		    bool running)
{
	struct urs_json *json = samples->json;

	samples->time = urs_max(samples->time, time);
	samples->started = true;
	urs_json_open_array(json, NULL);
	if (stack)
		urs_json_u64(json, NULL, stack - 1);
	else
		urs_json_string(json, NULL, NULL);
	urs_json_double(json, NULL, (double)samples->time / NSEC_PER_MSEC);
	urs_json_u64(json, NULL, 0);
	if (running && samples->measure != samples->clock->cpu)
		urs_json_string(json, NULL, NULL);
	else
		urs_json_u64(json, NULL, running ? samples->step : 0);
	urs_json_close_array(json);
}

/*
 * A stack is drawn until the next row, and a CPU delta since the previous one.
 * So a gap needs an empty row at each end, or it would look like work.
 */
static void put_gap(struct urs_gecko_samples *samples, u64 next)
{
	u64 interval = samples->clock->interval;

	if (samples->started) {
		if (next <= samples->time + 2 * interval)
			return;
		put_row(samples, 0, samples->time + interval, false);
	}
	if (next)
		put_row(samples, 0, next - urs_min(next, interval), false);
}

void urs_gecko_samples_add(struct urs_gecko_samples *samples,
			   const struct urs_timeline_entry *entry, u32 stack)
{
	u64 time = entry->sample->time - samples->clock->origin;
	u64 spacing = samples->clock->interval, rows;

	samples->carried += urs_measure_weigh(samples->measure, entry->sample);
	rows = samples->carried / samples->step;
	samples->carried %= samples->step;
	if (!rows)
		return;
	/* A wait starts at its time. Any other sample stands for what led up to it. */
	if (!entry->blocked) {
		spacing = urs_min(spacing,
				  (time - urs_min(time, samples->time)) / rows);
		time -= (rows - 1) * spacing;
	}
	put_gap(samples, time);
	for (u64 i = 0; i < rows; i++)
		put_row(samples, stack, time + i * spacing, !entry->blocked);
}
