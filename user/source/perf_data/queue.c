// SPDX-License-Identifier: GPL-2.0
#include "source/perf_data/queue.h"

void urs_perf_entry_free(struct urs_perf_entry *entry)
{
	if (entry->owns_record)
		free((void *)entry->record);
	free(entry->user_chain);
}

void urs_perf_queue_end_pass(struct urs_perf_queue *queue, u64 time)
{
	queue->ready = queue->last_pass;
	queue->last_pass = (struct urs_perf_pass){ queue->entries.count, time };
}

void urs_perf_queue_force(struct urs_perf_queue *queue, size_t count, u64 time)
{
	queue->ready.end = urs_max(queue->ready.end, queue->first + count);
	queue->ready.time = time;
	queue->last_pass.end = urs_max(queue->last_pass.end, queue->ready.end);
	queue->last_pass.time = time;
}

void urs_perf_queue_drop(struct urs_perf_queue *queue, size_t count)
{
	while (count--)
		urs_perf_entry_free(&queue->entries.items[queue->first++]);
	/* Moving the rest only when half is gone keeps the cost linear. */
	if (queue->first < urs_perf_queue_count(queue))
		return;
	urs_vec_remove(&queue->entries, 0, queue->first);
	queue->ready.end -= queue->first;
	queue->last_pass.end -= queue->first;
	queue->first = 0;
}

void urs_perf_queue_free(struct urs_perf_queue *queue)
{
	for (size_t i = queue->first; i < queue->entries.count; i++)
		urs_perf_entry_free(&queue->entries.items[i]);
	urs_vec_free(&queue->entries);
}
