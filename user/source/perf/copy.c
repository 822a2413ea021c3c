// SPDX-License-Identifier: GPL-2.0
#include "source/perf/copy.h"

/* Precedes each record in a copy. */
struct prefix {
	u64 size_in_ring;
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
static void append_last_loss(const struct urs_perf_event *event,
			     const struct urs_perf_ring *ring,
			     struct urs_ring_copy *copy)
{
	u64 lost = urs_perf_ring_lost(&event->rings, ring);
	const struct prefix prefix = {};
	const struct lost_record record = {
		.header = { PERF_RECORD_LOST, .size = sizeof(record) },
		.lost = lost - ring->reported_lost,
		.time = copy->time,
	};

	if (lost <= ring->reported_lost)
		return;
	append(copy, &prefix, sizeof(prefix));
	append(copy, &record, sizeof(record));
}

void urs_perf_copy_ring(const struct urs_perf_event *event,
			struct urs_perf_ring *ring, const struct urs_ids *pids,
			struct urs_ring_copy *copy)
{
	const struct perf_event_header *header;

	urs_perf_ring_snapshot(ring);
	for (; (header = urs_perf_ring_peek(ring)) &&
	       urs_perf_record_time(&event->layout, header) <= copy->time;
	     ring->tail += header->size) {
		const struct sample_start *sample = (const void *)header;
		const struct prefix prefix = { header->size };
		bool is_sample = header->type == PERF_RECORD_SAMPLE;

		if (is_sample && pids->list.count &&
		    !urs_ids_contain(pids, sample->pid))
			continue;
		if (header->type == PERF_RECORD_LOST)
			ring->reported_lost +=
				((const struct lost_record *)header)->lost;
		append(copy, &prefix, sizeof(prefix));
		if (is_sample)
			append_sample(&event->layout.attr, sample, copy);
		else
			append(copy, header, header->size);
	}
	urs_perf_ring_release(ring);
	if (copy->last)
		append_last_loss(event, ring, copy);
}

int urs_perf_parse_copy(const struct urs_perf_event *event,
			struct urs_cursor *bytes, struct urs_record *record)
{
	const struct prefix *prefix = (const void *)bytes->at;
	const struct perf_event_header *header = (const void *)(prefix + 1);

	urs_cursor_take(bytes, sizeof(*prefix) + header->size);
	if (urs_perf_parse_record(&event->layout, header, record) <= 0)
		return 0;
	record->size = prefix->size_in_ring;
	if (record->type == URS_RECORD_THROTTLE)
		record->throttle.event = event->layout.event;
	return 1;
}
