// SPDX-License-Identifier: GPL-2.0
#include "format/export/totals.h"

#include <ctype.h>

#include "base/clock.h"
#include "base/text.h"
#include "format/model/measure.h"

struct adder {
	struct urs_totals *totals;
	/* By the profile's event id. */
	const struct urs_measure *measures[UINT8_MAX + 1];
	u32 events[UINT8_MAX + 1];
	struct urs_total_key *threads; /* by the profile's thread id */
	struct urs_table processes;
	struct urs_table keys; /* a key's id is its row's index plus one */
};

/* pprof has options and defaults for Go's names of the heap's types. */
static const char *heap_type_of(const char *name)
{
	static const char *const types[][2] = {
		{ "alloc-bytes", "alloc_space" },
		{ "alloc-objects", "alloc_objects" },
		{ "live-bytes", "inuse_space" },
		{ "live-objects", "inuse_objects" },
		{ "peak-bytes", "peak_space" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(types); i++)
		if (!strcmp(name, types[i][0]))
			return types[i][1];
	return name;
}

static const char *type_of(const struct urs_totals *totals, const char *name,
			   enum urs_unit unit)
{
	const char *type = unit == URS_UNIT_CPU_NS     ? "cpu" :
			   unit == URS_UNIT_OFF_CPU_NS ? "off_cpu" :
			   unit == URS_UNIT_CALLS      ? "calls" :
			   urs_unit_is_heap(unit)      ? heap_type_of(name) :
							 name;

	urs_vec_for_each(other, &totals->events)
		if (!strcmp(other->type, type))
			return name;
	return type;
}

static void add_event(struct adder *adder, const struct urs_measure *measure,
		      enum urs_unit unit)
{
	struct urs_totals *totals = adder->totals;
	const struct urs_profile *profile = totals->profile;
	struct urs_totals_event event = {
		measure->name,
		type_of(totals, measure->name, unit),
		unit,
		measure->wall,
	};

	for (u32 id = 0; id < urs_min(profile->events.count, UINT8_MAX + 1);
	     id++)
		if (measure->has_event[id] &&
		    (!measure->wall ||
		     urs_profile_event(profile, id)->unit == unit)) {
			adder->measures[id] = measure;
			adder->events[id] = totals->events.count;
		}
	*urs_vec_push(&totals->events) = event;
}

static struct urs_total_key key_of_thread(struct adder *adder, u32 id)
{
	struct urs_thread thread =
		*urs_profile_thread(adder->totals->profile, id);
	struct urs_total_key key = {};

	if (!adder->totals->with_ids) {
		thread.pid = 0;
		thread.tid = 0;
	}
	key.thread = urs_table_intern(&adder->totals->threads, &thread);
	thread.tid = 0;
	thread.comm = 0;
	/* Never 0, so that no key is the table's empty record. */
	key.process = urs_table_intern(&adder->processes, &thread) + 1;
	return key;
}

static void add_sample(struct adder *adder,
		       const struct urs_profile_sample *sample)
{
	const struct urs_measure *measure = adder->measures[sample->event];
	struct urs_totals *totals = adder->totals;
	struct urs_total_key key;
	struct urs_total *row;
	u32 id;

	if (!measure)
		return;
	if (!adder->threads[sample->thread].process)
		adder->threads[sample->thread] =
			key_of_thread(adder, sample->thread);
	key = adder->threads[sample->thread];
	key.event = adder->events[sample->event];
	key.stack = sample->stack;
	key.end = sample->end;
	key.runnable = !!(sample->flags & URS_SAMPLE_RUNNABLE);
	id = urs_table_intern(&adder->keys, &key);
	if (id > totals->rows.count)
		*urs_vec_push(&totals->rows) = (struct urs_total){ key };
	row = &totals->rows.items[id - 1];
	if (!(sample->flags & URS_SAMPLE_LOST))
		row->samples += sample->count ?: 1;
	row->weight += urs_measure_weigh(measure, sample);
}

static int compare_rows(const void *left, const void *right)
{
	const struct urs_total_key *a = left, *b = right;

	return urs_compare(a->event, b->event)		     ?:
		       urs_compare(a->process, b->process)   ?:
		       urs_compare(a->thread, b->thread)     ?:
		       urs_compare(a->runnable, b->runnable) ?:
		       memcmp(a, b, sizeof(*a));
}

void urs_totals_init(struct urs_totals *totals,
		     const struct urs_profile *profile, bool with_ids)
{
	struct adder adder = { totals };
	struct urs_measures measures;

	*totals = (struct urs_totals){ profile, with_ids };
	urs_table_init(&totals->threads, sizeof(struct urs_thread));
	urs_table_init(&adder.processes, sizeof(struct urs_thread));
	urs_table_init(&adder.keys, sizeof(struct urs_total_key));
	adder.threads =
		urs_alloc(profile->threads.count, sizeof(*adder.threads));
	urs_measures_find(profile, &measures);
	urs_vec_for_each(measure, &measures.list) {
		add_event(&adder, measure, measure->unit);
		if (measure->wall)
			add_event(&adder, measure, URS_UNIT_OFF_CPU_NS);
	}
	urs_vec_for_each(sample, &profile->samples)
		add_sample(&adder, sample);
	urs_vec_sort(&totals->rows, compare_rows);
	urs_vec_for_each(row, &totals->rows) {
		totals->events.items[row->key.event].samples += row->samples;
		totals->events.items[row->key.event].weight += row->weight;
	}
	urs_vec_free(&measures.list);
	urs_table_free(&adder.processes);
	urs_table_free(&adder.keys);
	free(adder.threads);
}

void urs_totals_free(struct urs_totals *totals)
{
	urs_vec_free(&totals->events);
	urs_table_free(&totals->threads);
	urs_vec_free(&totals->rows);
}

const char *urs_totals_unit(const struct urs_totals_event *event)
{
	if (event->unit == URS_UNIT_BYTES)
		return "bytes";
	return event->unit == URS_UNIT_CPU_NS ||
			       event->unit == URS_UNIT_OFF_CPU_NS ?
		       "nanoseconds" :
		       "count";
}

u64 urs_totals_period(const struct urs_totals_event *event)
{
	return event->weight / urs_max(event->samples, 1);
}

/*
 * Pyroscope refuses a dash in a type, and joins types with colons. It files a
 * profile under process_cpu if its type has "cpu" in it.
 */
char *urs_totals_server_type(const struct urs_totals_event *event)
{
	char *type = urs_format(
		"%s%s",
		urs_text_starts_with(event->type, "cycles") ? "cpu_" : "",
		event->type);

	for (char *at = type; *at; at++)
		if (!isascii(*at) || !isalnum((u8)*at))
			*at = '_';
	return type;
}

u64 urs_totals_time(const struct urs_totals *totals)
{
	const struct urs_profile *profile = totals->profile;

	return profile->wall_offset ?
		       profile->start_time + profile->wall_offset :
		       0;
}

u64 urs_totals_duration(const struct urs_totals *totals)
{
	const struct urs_profile *profile = totals->profile;

	return urs_max(profile->end_time, profile->start_time) -
	       profile->start_time;
}

bool urs_totals_part_has_room(const struct urs_totals *totals,
			      const struct urs_totals_part *part)
{
	const struct urs_total *rows = totals->rows.items;
	size_t next = part->first_row + part->nr_rows;

	if (next >= totals->rows.count)
		return false;
	return !part->nr_rows ||
	       (part->nr_rows < part->max_rows && part->size < part->max_size &&
		rows[next].key.event == rows[part->first_row].key.event);
}

/* Pyroscope keeps only one of the profiles with equal labels and millisecond. */
u64 urs_totals_part_time(const struct urs_totals *totals,
			 const struct urs_totals_part *part)
{
	return urs_totals_time(totals) + part->number * NSEC_PER_MSEC;
}
