/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_COLLECT_BATCH_H
#define URS_COLLECT_BATCH_H

#include <pthread.h>

#include "collect/unwound_sample.h"

/* What the samples of one event weighed that a ring lost. */
struct urs_loss_report {
	u64 time;
	u32 cpu;
	struct urs_lost_weight lost;
};

/* Unwound samples on their way to the thread that names their frames. */
struct urs_batch {
	struct urs_batch *next;
	URS_VEC(struct urs_unwound_sample *) samples;
	URS_VEC(struct urs_loss_report) losses;
	URS_VEC(struct urs_free) frees;
	size_t bytes;
	struct urs_counters counters;
	struct urs_ids gone; /* pids of processes that have been forgotten */
	u64 time; /* of the round; 0 if queued before the round was complete */
	u64 position;
	bool last;
	char *failure; /* the message of @error, only in the last batch */
	int error;
};

void urs_batch_add(struct urs_batch *batch, struct urs_unwound_sample *sample);
/* Moves the samples, losses and counters of @part to @batch. */
void urs_batch_absorb(struct urs_batch *batch, struct urs_batch *part);
/*
 * By CPU and then by time. That makes the order independent of the threads that
 * unwound, and keeps together the samples that share most of their frames.
 */
void urs_batch_sort(struct urs_batch *batch);
void urs_batch_free(struct urs_batch *batch);

/* A queue with many producers and one consumer, of a bounded size in bytes. */
struct urs_batch_queue {
	pthread_mutex_t lock;
	pthread_cond_t has_room;
	struct urs_batch *first;
	struct urs_batch *last;
	size_t bytes;
	size_t limit;
	int ready_fd; /* readable while there is a batch */
};

int urs_batch_queue_init(struct urs_batch_queue *queue, size_t limit);
void urs_batch_queue_free(struct urs_batch_queue *queue);
/* Waits while the queue is full. */
void urs_batch_queue_put(struct urs_batch_queue *queue,
			 struct urs_batch *batch);
/* Returns NULL on a timeout or a signal. A timeout of -1 means no limit. */
struct urs_batch *urs_batch_queue_take(struct urs_batch_queue *queue,
				       int timeout_ms);

#endif
