// SPDX-License-Identifier: GPL-2.0
#include "source/perf/copy.h"

/* Precedes each record in a copy. */
struct prefix {
	u32 event;
	u32 size_in_ring;
};

/* The fields that every sample of ours starts with. */
struct sample_start {
	struct perf_event_header header;
	u64 ip;
	u32 pid;
	u32 tid;
	u64 time;
	u64 cpu;
};

struct lost_record {
	struct perf_event_header header;
	u64 id;
	u64 lost;
	u64 pid_and_tid;
	u64 time;
	u64 cpu;
};

static void append(struct urs_ring_copy *copy, const void *bytes, size_t size)
{
	memcpy(urs_vec_extend(&copy->bytes, size), bytes, size);
}

/* The stack is a capacity, that many bytes, and how many of them are used. */
static const u64 *find_stack(const struct perf_event_attr *attr,
			     const struct sample_start *sample)
{
	const u64 *word = (const u64 *)(sample + 1);

	word += !!(attr->sample_type & PERF_SAMPLE_PERIOD);
	word += 1 + *word; /* the call chain */
	return word + 1 +
	       (*word ? __builtin_popcountll(attr->sample_regs_user) : 0);
}

static void append_sample(const struct perf_event_attr *attr,
			  const struct sample_start *sample,
			  struct urs_ring_copy *copy)
{
	const u64 *stack = find_stack(attr, sample);
	const u64 *used = stack + 1 + *stack / sizeof(u64);
	const u8 *start = (const u8 *)sample,
		 *end = start + sample->header.size;
	/* A spare word still shows that the capacity did not cut the stack. */
	u64 capacity = *stack ? urs_min(*stack, (*used & ~7ULL) + sizeof(u64)) :
				0;
	struct perf_event_header header = sample->header;

	header.size -= *stack - capacity;
	append(copy, &header, sizeof(header));
	append(copy, start + sizeof(header),
	       (const u8 *)stack - start - sizeof(header));
	append(copy, &capacity, sizeof(capacity));
	append(copy, stack + 1, capacity);
	append(copy, used, end - (const u8 *)used);
}

/* The kernel reports a loss before the next record, and none may follow. */
static void append_last_loss(u32 event, u64 lost, struct urs_ring_copy *copy)
{
	const struct prefix prefix = { event };
	const struct lost_record record = {
		.header = { PERF_RECORD_LOST, .size = sizeof(record) },
		.lost = lost,
		.time = copy->time,
	};

	append(copy, &prefix, sizeof(prefix));
	append(copy, &record, sizeof(record));
}

static bool is_wanted(const struct urs_perf_filter *filter,
		      const struct perf_event_attr *attr,
		      const struct sample_start *sample)
{
	if (filter->pids.list.count)
		return urs_ids_contain(&filter->pids, sample->pid);
	/* Tasks outside our pid namespace have pid 0 too, but they have a stack. */
	return filter->with_idle || sample->pid || *find_stack(attr, sample);
}

static void copy_ring(const struct urs_perf_layout *layout,
		      struct urs_perf_ring *ring,
		      const struct urs_perf_filter *filter,
		      struct urs_ring_copy *copy)
{
	const struct perf_event_header *header;

	urs_perf_ring_snapshot(ring);
	for (; (header = urs_perf_ring_peek(ring)) &&
	       urs_perf_record_time(layout, header) <= copy->time;
	     ring->tail += header->size) {
		const struct sample_start *sample = (const void *)header;
		const struct prefix prefix = { layout->event, header->size };
		bool is_sample = header->type == PERF_RECORD_SAMPLE;

		if (is_sample && !is_wanted(filter, &layout->attr, sample))
			continue;
		if (header->type == PERF_RECORD_LOST)
			ring->reported_lost +=
				((const struct lost_record *)header)->lost;
		append(copy, &prefix, sizeof(prefix));
		if (is_sample)
			append_sample(&layout->attr, sample, copy);
		else
			append(copy, header, header->size);
	}
	urs_perf_ring_release(ring);
}

void urs_perf_copy_rings(const struct urs_perf_layout *layout,
			 struct urs_perf_rings *rings,
			 const struct urs_perf_filter *filter, bool is_last,
			 struct urs_ring_copy *copy)
{
	urs_vec_for_each(ring, &rings->rings) {
		u64 lost = is_last ? urs_perf_ring_lost(rings, ring) : 0;

		copy_ring(layout, ring, filter, copy);
		if (lost > ring->reported_lost)
			append_last_loss(layout->event,
					 lost - ring->reported_lost, copy);
		urs_ring_copy_end_partition(copy);
	}
}

int urs_perf_parse_copy(const struct urs_perf_event *events,
			struct urs_cursor *bytes, struct urs_record *record)
{
	const struct prefix *prefix = (const void *)bytes->at;
	const struct perf_event_header *header = (const void *)(prefix + 1);

	urs_cursor_take(bytes, sizeof(*prefix) + header->size);
	if (urs_perf_parse_record(&events[prefix->event].layout, header,
				  record) <= 0)
		return 0;
	record->size = prefix->size_in_ring;
	if (record->type == URS_RECORD_THROTTLE)
		record->throttle.event = prefix->event;
	return 1;
}
