// SPDX-License-Identifier: GPL-2.0
#include "source/perf_data/dispatch.h"

#include <errno.h>
#include <stdio.h>

#include "base/error.h"
#include "base/text.h"
#include "source/perf/sample.h"
#include "source/perf_data/types.h"

#define UNKNOWN_TYPES_MAX 16
#define BPF_PROGRAMS_MAX 4096
/* The samples were not lost, but dropped by the filter that the user gave. */
#define MISC_LOST_SAMPLES_BPF (1 << 15)

void urs_perf_warn(struct urs_perf_dispatcher *dispatcher,
		   enum urs_perf_warning warning)
{
	static const char *const texts[] = {
		[URS_PERF_WARN_MALFORMED] = "malformed records are left out",
		[URS_PERF_WARN_UNKNOWN_ID] =
			"samples of an event that the file does not describe are left out",
		[URS_PERF_WARN_LATE_EVENT] =
			"an event is described only after the first sample, and is left out",
		[URS_PERF_WARN_LATE_CHANGE] =
			"its records are too far out of order, so some samples lack their mappings",
		[URS_PERF_WARN_TRACE] =
			"its hardware trace (PERF_RECORD_AUXTRACE) is not decoded",
		[URS_PERF_WARN_MAP_TIMEOUT] =
			"perf gave up reading the mappings of a process: record with a longer --proc-map-timeout",
		[URS_PERF_WARN_WAIT_TOTALS] =
			"perf keeps only the totals of short waits, so they are placed at the end of the recording",
		[URS_PERF_WARN_BPF_NAMES] =
			"its names of BPF programs (PERF_RECORD_KSYMBOL) are not used: they are named as they are loaded now",
	};
	u32 bit = 1U << warning;

	if (!(__atomic_fetch_or(&dispatcher->warned, bit, __ATOMIC_RELAXED) &
	      bit))
		urs_warn("%s: %s", dispatcher->name, texts[warning]);
}

static void warn_unknown_type(struct urs_perf_dispatcher *dispatcher, u32 type)
{
	if (urs_map_get(&dispatcher->unknown_types, type) ||
	    dispatcher->unknown_types.count == UNKNOWN_TYPES_MAX)
		return;
	urs_map_set(&dispatcher->unknown_types, type, true);
	urs_warn(
		"%s: records of type %u, which this version does not know, are left out",
		dispatcher->name, type);
}

static void end_pass(struct urs_perf_dispatcher *dispatcher)
{
	urs_perf_queue_end_pass(&dispatcher->queue, dispatcher->newest);
	urs_perf_deferred_end_pass(&dispatcher->deferred);
}

static int dispatch_user(struct urs_perf_dispatcher *dispatcher,
			 const struct perf_event_header *record)
{
	switch (record->type) {
	case URS_PERF_FINISHED_ROUND:
		end_pass(dispatcher);
		return 0;
	case URS_PERF_HEADER_ATTR:
	case URS_PERF_HEADER_BUILD_ID:
	case URS_PERF_HEADER_FEATURE:
	case URS_PERF_EVENT_UPDATE:
		if (!dispatcher->opened)
			return urs_perf_header_add(dispatcher->header, record);
		if (record->type == URS_PERF_HEADER_ATTR)
			urs_perf_warn(dispatcher, URS_PERF_WARN_LATE_EVENT);
		return 0;
	case URS_PERF_AUXTRACE:
		urs_perf_warn(dispatcher, URS_PERF_WARN_TRACE);
		return 0;
	case URS_PERF_STAT_CONFIG:
	case URS_PERF_STAT:
	case URS_PERF_STAT_ROUND:
	case URS_PERF_SCHEDSTAT_CPU:
	case URS_PERF_SCHEDSTAT_DOMAIN:
		return urs_fail(-EOPNOTSUPP, URS_PERF_STAT_MESSAGE);
	/* These change neither a sample's stack nor its weight. */
	case URS_PERF_HEADER_EVENT_TYPE:
	case URS_PERF_TRACING_DATA:
	case URS_PERF_ID_INDEX:
	case URS_PERF_AUXTRACE_INFO:
	case URS_PERF_AUXTRACE_ERROR:
	case URS_PERF_THREAD_MAP:
	case URS_PERF_CPU_MAP:
	case URS_PERF_TIME_CONV:
	case URS_PERF_FINISHED_INIT:
	case URS_PERF_BPF_METADATA:
		return 0;
	default:
		warn_unknown_type(dispatcher, record->type);
		return 0;
	}
}

int urs_perf_dispatch_user(struct urs_perf_dispatcher *dispatcher,
			   const struct perf_event_header *record)
{
	int error = dispatch_user(dispatcher, record);

	if (error)
		urs_set_error("%s: %s", dispatcher->name, urs_error_text());
	return error;
}

static void read_kernel_mapping(struct urs_perf_dispatcher *dispatcher,
				const struct urs_change *change)
{
	struct urs_kernel_ref *kernel = &dispatcher->header->info->kernel;
	const struct urs_file_ref *file = &change->map.file;

	if (dispatcher->opened ||
	    !urs_text_starts_with(file->path, URS_KERNEL_FILE))
		return;
	snprintf(kernel->anchor_name, sizeof(kernel->anchor_name), "%s",
		 file->path + strlen(URS_KERNEL_FILE));
	kernel->anchor_address = change->map.offset;
	if (file->build_id.size)
		kernel->build_id = file->build_id;
}

static int add_change(struct urs_perf_dispatcher *dispatcher,
		      const struct urs_perf_entry *entry)
{
	u16 misc = entry->record->misc;
	struct urs_change change;
	int found =
		urs_perf_parse_change(entry->layout, entry->record, &change);

	if (found <= 0)
		return found;
	change.time = entry->time;
	if (change.time < dispatcher->forced_until)
		urs_perf_warn(dispatcher, URS_PERF_WARN_LATE_CHANGE);
	if (change.type == URS_CHANGE_MAP) {
		if (misc & PERF_RECORD_MISC_PROC_MAP_PARSE_TIMEOUT)
			urs_perf_warn(dispatcher, URS_PERF_WARN_MAP_TIMEOUT);
		if (change.pid == URS_PERF_KERNEL_PID)
			read_kernel_mapping(dispatcher, &change);
		if ((misc & PERF_RECORD_MISC_CPUMODE_MASK) !=
		    PERF_RECORD_MISC_USER)
			return 0;
		urs_perf_header_identify(dispatcher->header, &change.map.file);
		change.map.file.pid = 0;
		change.map.file.seen_at =
			dispatcher->header->info->kernel.seen_at;
	}
	if (dispatcher->has_waits && change.pid)
		urs_map_set(&dispatcher->pid_of_tid, change.tid, change.pid);
	urs_change_queue_add(&dispatcher->changes, &change);
	return 0;
}

static int add_cgroup(struct urs_perf_dispatcher *dispatcher,
		      const struct urs_perf_entry *entry)
{
	struct urs_cursor body = urs_perf_body(entry->record);
	struct urs_change change = { URS_CHANGE_CGROUP, .time = entry->time };

	change.cgroup.id = urs_cursor_u64(&body);
	change.cgroup.path = urs_cursor_string(&body);
	if (body.failed)
		return -EBADMSG;
	urs_change_queue_add(&dispatcher->changes, &change);
	return 0;
}

static void add_bpf_program(struct urs_perf_dispatcher *dispatcher,
			    const struct urs_perf_entry *entry)
{
	struct urs_cursor body = urs_perf_body(entry->record);
	u64 start = urs_cursor_u64(&body);

	if (dispatcher->bpf_programs.count < BPF_PROGRAMS_MAX)
		*urs_vec_push(&dispatcher->bpf_programs) =
			(struct urs_perf_range){
				start, start + urs_cursor_u32(&body)
			};
}

/*
 * The kernel reports a full ring with the next record that fits, so a loss at
 * the very end shows only in the totals, without a time, that perf appends.
 */
static void add_loss(struct urs_perf_dispatcher *dispatcher,
		     struct urs_perf_entry entry)
{
	struct urs_cursor body = urs_perf_body(entry.record);
	u64 known =
		urs_max(dispatcher->lost_in_rings, dispatcher->lost_in_totals);

	if (entry.record->type == PERF_RECORD_LOST) {
		urs_cursor_u64(&body); /* the event's id */
		dispatcher->lost_in_rings += urs_cursor_u64(&body);
	} else if (entry.record->misc & MISC_LOST_SAMPLES_BPF) {
		return;
	} else if (!urs_perf_record_time(entry.layout, entry.record)) {
		dispatcher->lost_in_totals += urs_cursor_u64(&body);
		if (dispatcher->lost_in_totals <= known)
			return;
		entry.amount = dispatcher->lost_in_totals - known;
	}
	*urs_vec_push(&dispatcher->queue.entries) = entry;
}

static void queue_sample(struct urs_perf_dispatcher *dispatcher,
			 const struct urs_perf_entry *entry, u64 cookie)
{
	if (entry->event == URS_EVENTS_MAX)
		return;
	dispatcher->has_deferred |= cookie != 0;
	if (cookie)
		urs_perf_deferred_add_sample(&dispatcher->deferred, cookie,
					     *entry, &dispatcher->queue);
	else
		*urs_vec_push(&dispatcher->queue.entries) = *entry;
}

/*
 * With the modifier :S, a sample has the values of all counters in its group.
 * It becomes a sample of each one that has advanced, weighted by how far.
 */
static void split_group(struct urs_perf_dispatcher *dispatcher,
			struct urs_perf_entry entry, u32 tid,
			const struct urs_perf_extras *extras)
{
	for (u64 i = 0; i < extras->nr_counters; i++) {
		u64 id = extras->counter_ids[i * extras->counter_stride];
		u64 value = extras->counter_values[i * extras->counter_stride];
		const struct urs_perf_layout *member =
			urs_perf_events_find(&dispatcher->header->events, id);
		/* Each thread that inherits a counter has a value of its own. */
		u64 key = id ^
			  (entry.layout->attr.inherit ? (u64)tid << 32 : 0);
		u64 last = urs_map_get(&dispatcher->counter_values, key);

		if (!member)
			urs_perf_warn(dispatcher, URS_PERF_WARN_UNKNOWN_ID);
		if (!member || !value || value == last)
			continue;
		urs_map_set(&dispatcher->counter_values, key, value);
		/* A smaller value is that of a new thread with an old tid. */
		entry.amount = value > last ? value - last : value;
		entry.event = member->event;
		queue_sample(dispatcher, &entry, extras->cookie);
	}
}

/* Most samples need no other record, and are parsed later, on many threads. */
static int add_sample(struct urs_perf_dispatcher *dispatcher,
		      const struct urs_perf_entry *entry)
{
	struct urs_perf_extras extras;
	struct urs_record parsed;

	if (likely(!(entry->layout->attr.sample_type & PERF_SAMPLE_READ) &&
		   !urs_perf_defers_chains(&entry->layout->attr))) {
		queue_sample(dispatcher, entry, 0);
		return 0;
	}
	parsed.tid = 0;
	if (urs_perf_parse_sample(entry->layout, entry->record, &parsed,
				  &extras))
		return -EBADMSG;
	if (extras.nr_counters)
		split_group(dispatcher, *entry, parsed.tid, &extras);
	else
		queue_sample(dispatcher, entry, extras.cookie);
	return 0;
}

/* A record without a true time is placed 1 ns after the newest before it. */
static u64 assign_time(struct urs_perf_dispatcher *dispatcher,
		       const struct urs_perf_layout *layout,
		       const struct perf_event_header *record)
{
	u64 time = urs_perf_record_time(layout, record);

	if (time >= URS_PERF_OFF_CPU_TOTALS &&
	    record->type != PERF_RECORD_SAMPLE)
		return 0;
	if (time >= URS_PERF_OFF_CPU_TOTALS ||
	    !(layout->attr.sample_type & PERF_SAMPLE_TIME))
		return ++dispatcher->newest;
	dispatcher->newest = urs_max(dispatcher->newest, time);
	return time;
}

static int dispatch_entry(struct urs_perf_dispatcher *dispatcher,
			  const struct urs_perf_entry *entry)
{
	switch (entry->record->type) {
	case PERF_RECORD_SAMPLE:
		return add_sample(dispatcher, entry);
	case URS_PERF_CALLCHAIN_DEFERRED:
		return urs_perf_deferred_add_chain(&dispatcher->deferred, entry,
						   &dispatcher->queue);
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
	case PERF_RECORD_COMM:
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		return add_change(dispatcher, entry);
	case PERF_RECORD_CGROUP:
		return add_cgroup(dispatcher, entry);
	case PERF_RECORD_KSYMBOL:
		add_bpf_program(dispatcher, entry);
		return 0;
	case PERF_RECORD_LOST:
	case PERF_RECORD_LOST_SAMPLES:
		add_loss(dispatcher, *entry);
		return 0;
	case PERF_RECORD_THROTTLE:
		*urs_vec_push(&dispatcher->queue.entries) = *entry;
		return 0;
	/* These change neither a sample's stack nor its weight. */
	case PERF_RECORD_UNTHROTTLE:
	case PERF_RECORD_READ:
	case PERF_RECORD_AUX:
	case PERF_RECORD_ITRACE_START:
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
	case PERF_RECORD_NAMESPACES:
	case PERF_RECORD_BPF_EVENT:
	case PERF_RECORD_TEXT_POKE:
	case URS_PERF_AUX_OUTPUT_HW_ID:
		return 0;
	default:
		warn_unknown_type(dispatcher, entry->record->type);
		return 0;
	}
}

void urs_perf_dispatch(struct urs_perf_dispatcher *dispatcher,
		       const struct perf_event_header *record,
		       struct urs_perf_position position)
{
	struct urs_perf_entry entry = { .record = record,
					.position = position,
					.size = record->size };

	if (entry.size % sizeof(u64) || !entry.size) {
		urs_perf_warn(dispatcher, URS_PERF_WARN_MALFORMED);
		return;
	}
	entry.layout =
		urs_perf_events_of_record(&dispatcher->header->events, record);
	if (!entry.layout) {
		urs_perf_warn(dispatcher, URS_PERF_WARN_UNKNOWN_ID);
		return;
	}
	entry.event = entry.layout->event;
	/* In a record of an unknown type, the time could be anywhere. */
	if (record->type <= URS_PERF_CALLCHAIN_DEFERRED)
		entry.time = assign_time(dispatcher, entry.layout, record);
	if (dispatch_entry(dispatcher, &entry))
		urs_perf_warn(dispatcher, URS_PERF_WARN_MALFORMED);
}

void urs_perf_dispatch_end(struct urs_perf_dispatcher *dispatcher,
			   struct urs_perf_position position)
{
	struct urs_perf_queue *queue = &dispatcher->queue;

	urs_perf_deferred_finish(&dispatcher->deferred, position, queue);
	urs_perf_queue_force(queue, urs_perf_queue_count(queue),
			     dispatcher->newest);
}

void urs_perf_dispatcher_free(struct urs_perf_dispatcher *dispatcher)
{
	urs_perf_dispatch_end(dispatcher, (struct urs_perf_position){});
	urs_perf_queue_free(&dispatcher->queue);
	urs_change_queue_free(&dispatcher->changes);
	urs_map_free(&dispatcher->counter_values);
	urs_map_free(&dispatcher->pid_of_tid);
	urs_map_free(&dispatcher->unknown_types);
	urs_vec_free(&dispatcher->bpf_programs);
}
