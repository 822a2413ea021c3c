// SPDX-License-Identifier: GPL-2.0
#include "source/tracking/change_queue.h"

void urs_change_queue_add(struct urs_change_queue *queue,
			  const struct urs_change *change)
{
	struct urs_queued_change *queued = urs_vec_push(&queue->waiting);

	queued->change = *change;
	queued->arrival = queue->arrivals++;
	if (change->type == URS_CHANGE_MAP && change->map.file.path)
		queued->change.map.file.path =
			urs_strdup(change->map.file.path);
	if (change->type == URS_CHANGE_CGROUP)
		queued->change.cgroup.path = urs_strdup(change->cgroup.path);
}

static void free_change(const struct urs_change *change)
{
	if (change->type == URS_CHANGE_MAP)
		free((char *)change->map.file.path);
	if (change->type == URS_CHANGE_CGROUP)
		free((char *)change->cgroup.path);
}

static void drop_released(struct urs_change_queue *queue)
{
	urs_vec_for_each(change, &queue->released)
		free_change(change);
	urs_vec_free(&queue->released);
}

static int compare_queued(const void *left, const void *right)
{
	const struct urs_queued_change *a = left, *b = right;

	if (a->change.time != b->change.time)
		return urs_compare(a->change.time, b->change.time);
	return urs_compare(a->arrival, b->arrival);
}

void urs_change_queue_release(struct urs_change_queue *queue,
			      urs_change_filter *filter, void *context,
			      struct urs_round *round)
{
	size_t due = 0;

	drop_released(queue);
	urs_vec_sort(&queue->waiting, compare_queued);
	urs_vec_for_each(queued, &queue->waiting) {
		if (queued->change.time > round->time)
			break;
		due++;
		if (!filter || filter(context, &queued->change))
			*urs_vec_push(&queue->released) = queued->change;
		else
			free_change(&queued->change);
	}
	urs_vec_remove(&queue->waiting, 0, due);
	round->changes = queue->released.items;
	round->nr_changes = queue->released.count;
}

void urs_change_queue_free(struct urs_change_queue *queue)
{
	drop_released(queue);
	urs_vec_for_each(queued, &queue->waiting)
		free_change(&queued->change);
	urs_vec_free(&queue->waiting);
}
