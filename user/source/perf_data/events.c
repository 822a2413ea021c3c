// SPDX-License-Identifier: GPL-2.0
#include "source/perf_data/events.h"

#include <errno.h>
#include <stdio.h>

#include "base/error.h"
#include "source/events/spec.h"

#define LAYOUTS_MAX 1024
#define OFF_CPU_NAME "offcpu-time"

/* How much of struct perf_event_attr is defined in Linux 7.3. */
#define KNOWN_ATTR_SIZE 176
#define KNOWN_FLAG_BITS 40
#define KNOWN_SAMPLE_BITS 25
#define KNOWN_READ_BITS 5
#define KNOWN_BRANCH_BITS 20

static int check_bits(const char *field, u64 value, int known)
{
	if (!(value >> known))
		return 0;
	return urs_fail(
		-EOPNOTSUPP,
		"its samples have a field that this version does not know: bit %d of %s",
		known + __builtin_ctzll(value >> known), field);
}

/* An unknown field has an unknown size, so nothing after it could be found. */
static int check_fields(const struct perf_event_attr *attr)
{
	int error =
		check_bits("sample_type", attr->sample_type, KNOWN_SAMPLE_BITS);

	if (!error && attr->sample_type & PERF_SAMPLE_READ)
		error = check_bits("read_format", attr->read_format,
				   KNOWN_READ_BITS);
	if (!error && attr->sample_type & PERF_SAMPLE_BRANCH_STACK)
		error = check_bits("branch_sample_type",
				   attr->branch_sample_type, KNOWN_BRANCH_BITS);
	return error;
}

static bool has_unknown_settings(const struct perf_event_attr *known,
				 struct urs_cursor attr)
{
	if (urs_perf_attr_flags(known) >> KNOWN_FLAG_BITS)
		return true;
	urs_cursor_take(&attr, KNOWN_ATTR_SIZE);
	while (urs_cursor_left(&attr))
		if (urs_cursor_u8(&attr))
			return true;
	return false;
}

static bool is_software(const struct perf_event_attr *attr, u64 config)
{
	return attr->type == PERF_TYPE_SOFTWARE && attr->config == config;
}

static void describe(const struct perf_event_attr *attr,
		     struct urs_event_info *event)
{
	struct urs_event_spec spec = { .type = attr->type,
				       .config = attr->config };

	urs_event_spec_describe(&spec, event);
	event->frequency = attr->freq ? attr->sample_freq : 0;
	event->period = attr->freq ? 0 : attr->sample_period;
}

int urs_perf_events_add(struct urs_perf_events *events, struct urs_cursor attr,
			struct urs_cursor ids)
{
	struct urs_source_info *info = events->info;
	struct urs_perf_layout layout = { .machine = info->machine,
					  .event = URS_EVENTS_MAX };
	bool is_dummy;
	int error;

	memcpy(&layout.attr, attr.at,
	       urs_min(urs_cursor_left(&attr), sizeof(layout.attr)));
	is_dummy = is_software(&layout.attr, PERF_COUNT_SW_DUMMY);
	if (events->layouts.count == LAYOUTS_MAX ||
	    (!is_dummy && info->nr_events == URS_EVENTS_MAX))
		return urs_fail(-E2BIG, "more than %d events", URS_EVENTS_MAX);
	error = check_fields(&layout.attr);
	if (error)
		return error;
	if (!is_dummy) {
		layout.event = info->nr_events++;
		describe(&layout.attr, &info->events[layout.event]);
		if (has_unknown_settings(&layout.attr, attr))
			events->with_unknown_settings |= BIT_ULL(layout.event);
	}
	*urs_vec_push(&events->layouts) = layout;
	while (urs_cursor_left(&ids) >= sizeof(u64))
		urs_map_set(&events->layout_of_id, urs_cursor_u64(&ids),
			    events->layouts.count);
	return 0;
}

void urs_perf_events_rename(struct urs_perf_events *events,
			    const struct urs_perf_layout *layout,
			    const char *name)
{
	if (name[0] && layout->event < URS_EVENTS_MAX)
		snprintf(events->info->events[layout->event].name,
			 sizeof(events->info->events[0].name), "%s", name);
}

static void finish_event(struct urs_perf_events *events,
			 const struct urs_perf_layout *layout, const char *file)
{
	struct urs_event_info *event = &events->info->events[layout->event];
	const struct perf_event_attr *attr = &layout->attr;

	/* perf, too, knows this event only by its name. */
	if (is_software(attr, PERF_COUNT_SW_BPF_OUTPUT) &&
	    !strcmp(event->name, OFF_CPU_NAME)) {
		event->kind = URS_EVENT_OFF_CPU;
		event->unit = URS_UNIT_OFF_CPU_NS;
		event->frequency = 0;
		event->period = 0;
	}
	if (event->unit == URS_UNIT_EVENTS && attr->freq &&
	    !(attr->sample_type & (PERF_SAMPLE_PERIOD | PERF_SAMPLE_READ)))
		urs_warn(
			"%s: the samples of %s stand for different numbers of events, which the file lacks, so each counts as one: record without --no-period",
			file, event->name);
	if (events->with_unknown_settings & BIT_ULL(layout->event))
		urs_warn(
			"%s: %s has settings in perf_event_attr that this version does not know",
			file, event->name);
	if (attr->sample_type & PERF_SAMPLE_AUX)
		urs_warn(
			"%s: the hardware traces in the samples of %s are not decoded",
			file, event->name);
}

void urs_perf_events_finish(struct urs_perf_events *events, const char *file)
{
	urs_vec_for_each(layout, &events->layouts)
		if (layout->event < URS_EVENTS_MAX)
			finish_event(events, layout, file);
}

void urs_perf_events_free(struct urs_perf_events *events)
{
	urs_vec_free(&events->layouts);
	urs_map_free(&events->layout_of_id);
}

const struct urs_perf_layout *
urs_perf_events_find(const struct urs_perf_events *events, u64 id)
{
	u64 number = urs_map_get(&events->layout_of_id, id);

	return number ? &events->layouts.items[number - 1] : NULL;
}

const struct urs_perf_layout *
urs_perf_events_of_record(const struct urs_perf_events *events,
			  const struct perf_event_header *record)
{
	const struct urs_perf_layout *first = events->layouts.items, *found;
	u64 id;

	if (events->layouts.count == 1)
		return first;
	/* perf puts the id at the same offset for all events. */
	id = urs_perf_record_id(first, record);
	found = urs_perf_events_find(events, id);
	/* The records that perf synthesizes have no id. */
	if (!found && (!id || record->type != PERF_RECORD_SAMPLE))
		return first;
	return found;
}
