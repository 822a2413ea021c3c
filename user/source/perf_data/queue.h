/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SOURCE_PERF_DATA_QUEUE_H
#define URS_SOURCE_PERF_DATA_QUEUE_H

#include "model/record.h"
#include "source/perf_data/reader.h"

/* A sample, loss or throttle record, and what other records say about it. */
struct urs_perf_entry {
	const struct perf_event_header *record;
	const struct urs_perf_layout *layout;
	struct urs_perf_position position; /* what must stay in memory for it */
	u64 time;
	/* If not 0, it replaces the record's period or its count of losses. */
	u64 amount;
	u64 *user_chain; /* a deferred one, which the entry owns */
	u16 user_chain_count;
	u16 size; /* a copy, since reading it from the record is a cache miss */
	u8 event; /* in a sampled group, that of a member */
	bool owns_record;
};

/*
 * perf copies each CPU's ring to the file in turn, and ends each such pass with
 * PERF_RECORD_FINISHED_ROUND. A record can be older than those of the previous
 * pass, but not of the one before that. So an entry waits in this queue until
 * the next pass has been read: by then all its mappings are known.
 *
 * Start with all zeroes.
 */
struct urs_perf_queue {
	URS_VEC(struct urs_perf_entry) entries;
	size_t first; /* the entries before it have been dropped */
	struct urs_perf_pass {
		size_t end; /* an index in @entries */
		u64 time; /* the newest that had been read */
	} ready, last_pass;
};

void urs_perf_entry_free(struct urs_perf_entry *entry);

void urs_perf_queue_end_pass(struct urs_perf_queue *queue, u64 time);
/* Makes at least the first @count entries ready, although no pass has ended. */
void urs_perf_queue_force(struct urs_perf_queue *queue, size_t count, u64 time);
/* Frees the first @count entries, which must be ready. */
void urs_perf_queue_drop(struct urs_perf_queue *queue, size_t count);
void urs_perf_queue_free(struct urs_perf_queue *queue);

static inline size_t urs_perf_queue_count(const struct urs_perf_queue *queue)
{
	return queue->entries.count - queue->first;
}

static inline size_t urs_perf_queue_ready(const struct urs_perf_queue *queue)
{
	return queue->ready.end - queue->first;
}

static inline const struct urs_perf_entry *
urs_perf_queue_at(const struct urs_perf_queue *queue, size_t index)
{
	return &queue->entries.items[queue->first + index];
}

#endif
