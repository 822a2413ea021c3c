// SPDX-License-Identifier: GPL-2.0
#include "source/ring_thread.h"

#include "base/thread.h"

struct urs_ring_thread {
	urs_ring_copier *copier;
	void *context;
	size_t limit;
	pthread_t id;
	struct urs_ring_copy *current; /* the one that the reader has */
	bool ended;

	pthread_mutex_t lock; /* for what follows */
	pthread_cond_t changed;
	struct urs_ring_copy *first;
	struct urs_ring_copy *last;
	size_t bytes;
	/* Used again, since fresh memory would cost a fault for each page. */
	struct urs_ring_copy *spare;
};

static size_t size_of(const struct urs_ring_copy *copy)
{
	return sizeof(*copy) + copy->bytes.count +
	       copy->sideband.changes.waiting.count *
		       sizeof(struct urs_queued_change);
}

static void free_copy(struct urs_ring_copy *copy)
{
	if (!copy)
		return;
	urs_vec_free(&copy->bytes);
	urs_vec_free(&copy->ends);
	urs_change_queue_free(&copy->sideband.changes);
	free(copy->failure);
	free(copy);
}

/* Waits while the queue is full. */
static struct urs_ring_copy *get_empty_copy(struct urs_ring_thread *thread)
{
	struct urs_ring_copy *copy;

	pthread_mutex_lock(&thread->lock);
	while (thread->bytes >= thread->limit)
		pthread_cond_wait(&thread->changed, &thread->lock);
	copy = thread->spare;
	thread->spare = NULL;
	pthread_mutex_unlock(&thread->lock);
	if (!copy)
		return urs_new(struct urs_ring_copy);
	copy->next = NULL;
	copy->bytes.count = 0;
	copy->ends.count = 0;
	return copy;
}

static void *run(void *argument)
{
	struct urs_ring_thread *thread = argument;

	for (bool last = false; !last;) {
		struct urs_ring_copy *copy = get_empty_copy(thread);

		thread->copier(thread->context, copy);
		last = copy->last;
		pthread_mutex_lock(&thread->lock);
		*(thread->first ? &thread->last->next : &thread->first) = copy;
		thread->last = copy;
		thread->bytes += size_of(copy);
		pthread_mutex_unlock(&thread->lock);
		pthread_cond_broadcast(&thread->changed);
	}
	return NULL;
}

int urs_ring_thread_start(urs_ring_copier *copier, void *context, size_t limit,
			  struct urs_ring_thread **result)
{
	struct urs_ring_thread *thread = urs_new(struct urs_ring_thread);
	int error;

	*thread = (struct urs_ring_thread){
		.copier = copier,
		.context = context,
		.limit = limit,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.changed = PTHREAD_COND_INITIALIZER,
	};
	error = urs_thread_start(&thread->id, "urs-ring", run, thread);
	if (error)
		free(thread);
	else
		*result = thread;
	return error;
}

struct urs_ring_copy *urs_ring_thread_next(struct urs_ring_thread *thread)
{
	struct urs_ring_copy *used = thread->current;

	if (thread->ended)
		return NULL;
	pthread_mutex_lock(&thread->lock);
	if (!thread->spare) {
		thread->spare = used;
		used = NULL;
	}
	while (!thread->first)
		pthread_cond_wait(&thread->changed, &thread->lock);
	thread->current = thread->first;
	thread->first = thread->first->next;
	thread->bytes -= size_of(thread->current);
	pthread_mutex_unlock(&thread->lock);
	pthread_cond_broadcast(&thread->changed);
	free_copy(used);
	thread->ended = thread->current->last;
	return thread->current;
}

void urs_ring_thread_free(struct urs_ring_thread *thread)
{
	if (!thread)
		return;
	while (!thread->ended)
		urs_ring_thread_next(thread);
	pthread_join(thread->id, NULL);
	free_copy(thread->current);
	free_copy(thread->spare);
	free(thread);
}
