// SPDX-License-Identifier: GPL-2.0
#include "source/perf_data/preamble.h"

#include <errno.h>

#include "base/error.h"
#include "source/perf_data/types.h"

/* A record of the kernel, which cannot be parsed before the events are known. */
struct early_record {
	const struct perf_event_header *record;
	u64 time;
	size_t index;
};

struct preamble {
	struct urs_perf_dispatcher *dispatcher;
	URS_VEC(struct early_record) records;
	u64 bytes_held; /* by the files that have been read to their end */
	bool has_sample;
	bool is_described;
};

/* --overwrite writes the newest record first, and --threads marks no passes. */
static bool needs_sorting(const struct urs_perf_header *header)
{
	urs_vec_for_each(layout, &header->events.layouts)
		if (layout->attr.write_backward)
			return true;
	return header->has_parts;
}

/*
 * perf describes the kernel and the running processes, and last the CPUs, before
 * the first sample. With --tail-synthesize it does so after the last.
 */
static int add_record(struct preamble *preamble,
		      const struct perf_event_header *record)
{
	struct early_record early = { record,
				      .index = preamble->records.count };

	preamble->has_sample |= record->type == PERF_RECORD_SAMPLE;
	preamble->is_described |= record->type == URS_PERF_CPU_MAP;
	if (record->type >= URS_PERF_USER_FIRST)
		return urs_perf_dispatch_user(preamble->dispatcher, record);
	*urs_vec_push(&preamble->records) = early;
	return 0;
}

/* Returns 1 once enough is read, 0 at the end of the file, or -errno. */
static int read_file(struct preamble *preamble, struct urs_perf_reader *reader)
{
	const struct urs_perf_dispatcher *dispatcher = preamble->dispatcher;
	const struct perf_event_header *record;
	u64 held = preamble->bytes_held;
	int found;

	while ((found = urs_perf_reader_next(reader, &record)) > 0) {
		int error = add_record(preamble, record);
		bool is_full;

		if (error)
			return error;
		held = preamble->bytes_held +
		       urs_perf_reader_held(reader,
					    (struct urs_perf_position){});
		is_full = held >= URS_PERF_HELD_BYTES_MAX;
		if ((is_full ||
		     (preamble->has_sample && preamble->is_described)) &&
		    !needs_sorting(dispatcher->header))
			return 1;
		if (is_full)
			return urs_fail(
				-EFBIG,
				"%s: is compressed or piped, and more than 1 GiB of it would have to be sorted in memory",
				dispatcher->name);
	}
	preamble->bytes_held = held;
	return found;
}

static int compare_records(const void *left, const void *right)
{
	const struct early_record *a = left, *b = right;

	return urs_compare(a->time, b->time) ?: urs_compare(a->index, b->index);
}

static void sort_records(struct preamble *preamble)
{
	const struct urs_perf_events *events =
		&preamble->dispatcher->header->events;

	urs_vec_for_each(early, &preamble->records) {
		const struct urs_perf_layout *layout =
			urs_perf_events_of_record(events, early->record);

		if (layout)
			early->time =
				urs_perf_record_time(layout, early->record);
	}
	urs_vec_sort(&preamble->records, compare_records);
}

static void dispatch_records(struct preamble *preamble, bool are_all)
{
	struct urs_perf_dispatcher *dispatcher = preamble->dispatcher;
	struct urs_perf_events *events = &dispatcher->header->events;
	const struct urs_perf_position start = {};

	urs_perf_events_finish(events, dispatcher->name);
	urs_vec_for_each(layout, &events->layouts)
		dispatcher->has_waits |=
			urs_perf_events_is_off_cpu(events, layout);
	if (needs_sorting(dispatcher->header))
		sort_records(preamble);
	urs_vec_for_each(early, &preamble->records)
		urs_perf_dispatch(dispatcher, early->record, start);
	if (are_all)
		urs_perf_dispatch_end(dispatcher, start);
}

int urs_perf_read_preamble(struct urs_perf_dispatcher *dispatcher,
			   struct urs_perf_reader *reader,
			   struct urs_perf_parts *parts)
{
	struct preamble preamble = { dispatcher };
	int result = read_file(&preamble, reader);

	if (!result && dispatcher->header->has_parts)
		result = urs_perf_parts_open(dispatcher->name, parts);
	urs_vec_for_each(part, &parts->list)
		if (!result)
			result = read_file(&preamble, &(*part)->reader);
	if (result >= 0 && !dispatcher->header->events.layouts.count)
		result = urs_fail(-EINVAL, "%s: it names no event",
				  dispatcher->name);
	if (result >= 0)
		dispatch_records(&preamble, !result);
	dispatcher->opened = true;
	urs_vec_free(&preamble.records);
	return result;
}
