// SPDX-License-Identifier: GPL-2.0
#include "format/model/measure.h"

#include <stdio.h>

#include "base/clock.h"
#include "base/error.h"

/* A larger count would not fit in a table's column. */
#define EXACT_COUNT_MAX 99999999999ULL

static struct urs_measure *measure_of(const struct urs_profile *profile,
				      const struct urs_event_type *event,
				      struct urs_measures *measures)
{
	const char *name = urs_profile_text(profile, event->name);
	struct urs_measure *added;

	if (!*name)
		name = "unknown";
	/* Merged profiles have an event for each rate. */
	urs_vec_for_each(measure, &measures->list)
		if (measure->unit == event->unit &&
		    !strcmp(measure->name, name))
			return measure;
	added = urs_vec_push(&measures->list);
	*added = (struct urs_measure){ .name = name, .unit = event->unit };
	return added;
}

static struct urs_measure *first_of_unit(struct urs_measures *measures,
					 enum urs_unit unit)
{
	urs_vec_for_each(measure, &measures->list)
		if (measure->unit == unit)
			return measure;
	return NULL;
}

static void join_wall(struct urs_measures *measures)
{
	struct urs_measure *on = first_of_unit(measures, URS_UNIT_CPU_NS);
	struct urs_measure *off = first_of_unit(measures, URS_UNIT_OFF_CPU_NS);

	if (!on || !off)
		return;
	on->name = "wall";
	on->wall = true;
	on->samples += off->samples;
	on->weight += off->weight;
	on->runnable += off->runnable;
	on->lost_weight += off->lost_weight;
	for (size_t id = 0; id < ARRAY_SIZE(on->has_event); id++)
		on->has_event[id] |= off->has_event[id];
	urs_vec_remove(&measures->list, off - measures->list.items, 1);
}

static void choose_count_unit(struct urs_measure *measure)
{
	measure->count_unit = "samples";
	measure->weight_per_count = 1;
	measure->by_weight = measure->weight || !measure->samples;
	if (!measure->by_weight) {
		measure->unit = URS_UNIT_EVENTS;
		measure->wall = false;
		measure->weight = measure->samples;
	} else if (measure->wall || measure->unit == URS_UNIT_OFF_CPU_NS) {
		measure->count_unit = "microseconds";
		measure->weight_per_count = NSEC_PER_USEC;
	} else if (measure->unit == URS_UNIT_CALLS) {
		measure->count_unit = "calls";
	} else if (measure->unit == URS_UNIT_BYTES) {
		measure->count_unit = "bytes";
	} else if (measure->unit == URS_UNIT_OBJECTS) {
		measure->count_unit = "objects";
	} else if (measure->unit != URS_UNIT_CPU_NS) {
		measure->count_unit = "events";
	} else if (measure->samples) {
		measure->weight_per_count =
			urs_max((measure->weight - measure->lost_weight) /
					measure->samples,
				1);
	}
}

void urs_event_sums_find(const struct urs_profile *profile,
			 struct urs_event_sums sums[UINT8_MAX + 1])
{
	memset(sums, 0, (UINT8_MAX + 1) * sizeof(*sums));
	urs_vec_for_each(sample, &profile->samples) {
		struct urs_event_sums *event = &sums[sample->event];

		event->weight += sample->weight;
		if (sample->flags & URS_SAMPLE_LOST) {
			event->lost_weight += sample->weight;
			continue;
		}
		event->recorded += 1 + sample->repeats;
		event->samples += sample->count ?: 1;
		if (sample->flags & URS_SAMPLE_RUNNABLE)
			event->runnable += sample->weight;
	}
}

void urs_measures_find(const struct urs_profile *profile,
		       struct urs_measures *measures)
{
	struct urs_event_sums sums[UINT8_MAX + 1];
	u32 nr_events = urs_min(profile->events.count, ARRAY_SIZE(sums));

	*measures = (struct urs_measures){};
	urs_event_sums_find(profile, sums);
	for (u32 id = sums[0].samples ? 0 : 1; id < nr_events; id++) {
		struct urs_measure *measure = measure_of(
			profile, urs_profile_event(profile, id), measures);

		measure->has_event[id] = true;
		measure->samples += sums[id].samples;
		measure->weight += sums[id].weight;
		measure->runnable += sums[id].runnable;
		measure->lost_weight += sums[id].lost_weight;
	}
	if (!measures->list.items)
		measure_of(profile, urs_profile_event(profile, 0), measures);
	join_wall(measures);
	for (size_t i = measures->list.count; i--;) {
		choose_count_unit(&measures->list.items[i]);
		if (!measures->list.items[i].samples &&
		    !measures->list.items[i].lost_weight &&
		    measures->list.count > 1)
			urs_vec_remove(&measures->list, i, 1);
	}
}

void urs_measure_main(const struct urs_profile *profile, bool warn,
		      struct urs_measure *measure)
{
	struct urs_measures measures;

	urs_measures_find(profile, &measures);
	*measure = measures.list.items[0];
	for (size_t i = 1; warn && i < measures.list.count; i++)
		urs_warn("showing %s and not %s: choose with --event",
			 measure->name, measures.list.items[i].name);
	urs_vec_free(&measures.list);
}

const char *urs_measure_wait_frame(const struct urs_profile *profile,
				   const struct urs_measure *measure,
				   const struct urs_profile_sample *sample)
{
	if (urs_profile_event(profile, sample->event)->unit !=
	    URS_UNIT_OFF_CPU_NS)
		return NULL;
	if (sample->flags & URS_SAMPLE_RUNNABLE)
		return URS_RUNNABLE_FRAME;
	return measure->wall || sample->waker_thread ? URS_OFF_CPU_FRAME : NULL;
}

u64 urs_measure_count(const struct urs_measure *measure, u64 sum)
{
	u64 unit = measure->weight_per_count;

	if (!sum)
		return 0;
	return urs_max(sum / unit + (sum % unit >= unit - unit / 2), 1);
}

static struct urs_amount size_of(u64 bytes)
{
	const char *prefix = " KMGTPE";
	double value = (double)bytes;
	struct urs_amount amount;

	for (u64 rest = bytes; rest >= KIB; rest /= KIB) {
		value /= KIB;
		prefix++;
	}
	if (bytes < KIB)
		snprintf(amount.text, sizeof(amount.text), "%llu B", bytes);
	else
		snprintf(amount.text, sizeof(amount.text), "%.1f %ciB", value,
			 *prefix);
	return amount;
}

struct urs_amount urs_measure_amount(const struct urs_measure *measure, u64 sum)
{
	struct urs_amount amount;
	size_t size = sizeof(amount.text);

	if (measure->unit == URS_UNIT_BYTES)
		return size_of(sum);
	if (!urs_measure_is_time(measure) && sum > EXACT_COUNT_MAX)
		snprintf(amount.text, size, "%.1f G", (double)sum / 1e9);
	else if (!urs_measure_is_time(measure))
		snprintf(amount.text, size, "%llu",
			 urs_measure_count(measure, sum));
	else if (sum >= NSEC_PER_SEC)
		snprintf(amount.text, size, "%.2f s",
			 (double)sum / NSEC_PER_SEC);
	else if (sum >= NSEC_PER_MSEC)
		snprintf(amount.text, size, "%.1f ms",
			 (double)sum / NSEC_PER_MSEC);
	else
		snprintf(amount.text, size, "%llu us", sum / NSEC_PER_USEC);
	return amount;
}
