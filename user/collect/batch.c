// SPDX-License-Identifier: GPL-2.0
#include "collect/batch.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/error.h"

void urs_batch_add(struct urs_batch *batch, struct urs_unwound_sample *sample)
{
	*urs_vec_push(&batch->samples) = sample;
	batch->bytes += urs_unwound_sample_size(sample);
	if (sample->waker)
		batch->bytes += urs_unwound_sample_size(sample->waker);
}

void urs_batch_absorb(struct urs_batch *batch, struct urs_batch *part)
{
	urs_vec_for_each(sample, &part->samples)
		*urs_vec_push(&batch->samples) = *sample;
	urs_vec_for_each(loss, &part->losses)
		*urs_vec_push(&batch->losses) = *loss;
	urs_vec_for_each(freed, &part->frees)
		*urs_vec_push(&batch->frees) = *freed;
	batch->bytes += part->bytes;
	urs_counters_add(&batch->counters, &part->counters);
	part->samples.count = 0;
	part->losses.count = 0;
	part->frees.count = 0;
	part->bytes = 0;
	part->counters = (struct urs_counters){};
}

void urs_batch_free(struct urs_batch *batch)
{
	if (!batch)
		return;
	urs_vec_for_each(sample, &batch->samples)
		urs_unwound_sample_free(*sample);
	urs_vec_free(&batch->samples);
	urs_vec_free(&batch->losses);
	urs_vec_free(&batch->frees);
	urs_vec_free(&batch->gone.list);
	free(batch->failure);
	free(batch);
}

static int compare_samples(const void *left, const void *right)
{
	const struct urs_unwound_sample *const *a = left, *const *b = right;

	return urs_compare((*a)->cpu, (*b)->cpu) ?:
		       urs_compare((*a)->time, (*b)->time);
}

void urs_batch_sort(struct urs_batch *batch)
{
	struct urs_unwound_sample **samples = batch->samples.items;

	/* One thread that reads the rings in turn leaves nothing to do. */
	for (size_t i = 1; i < batch->samples.count; i++) {
		if (compare_samples(&samples[i - 1], &samples[i]) > 0) {
			urs_vec_sort(&batch->samples, compare_samples);
			return;
		}
	}
}

int urs_batch_queue_init(struct urs_batch_queue *queue, size_t limit)
{
	*queue = (struct urs_batch_queue){
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.has_room = PTHREAD_COND_INITIALIZER,
		.limit = limit,
		.ready_fd =
			eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK | EFD_SEMAPHORE),
	};
	return queue->ready_fd < 0 ? urs_fail_errno("eventfd") : 0;
}

void urs_batch_queue_free(struct urs_batch_queue *queue)
{
	if (queue->ready_fd >= 0)
		close(queue->ready_fd);
}

static size_t size_of(const struct urs_batch *batch)
{
	return sizeof(*batch) + batch->bytes;
}

void urs_batch_queue_put(struct urs_batch_queue *queue, struct urs_batch *batch)
{
	pthread_mutex_lock(&queue->lock);
	while (queue->bytes >= queue->limit)
		pthread_cond_wait(&queue->has_room, &queue->lock);
	*(queue->first ? &queue->last->next : &queue->first) = batch;
	queue->last = batch;
	queue->bytes += size_of(batch);
	pthread_mutex_unlock(&queue->lock);
	eventfd_write(queue->ready_fd, 1);
}

struct urs_batch *urs_batch_queue_take(struct urs_batch_queue *queue,
				       int timeout_ms)
{
	struct pollfd ready = { queue->ready_fd, POLLIN };
	struct urs_batch *batch;
	eventfd_t one;

	if ((timeout_ms && poll(&ready, 1, timeout_ms) <= 0) ||
	    eventfd_read(queue->ready_fd, &one))
		return NULL;
	pthread_mutex_lock(&queue->lock);
	batch = queue->first;
	queue->first = batch->next;
	queue->bytes -= size_of(batch);
	pthread_cond_broadcast(&queue->has_room);
	pthread_mutex_unlock(&queue->lock);
	return batch;
}
