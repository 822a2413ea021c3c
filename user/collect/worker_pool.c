// SPDX-License-Identifier: GPL-2.0
#include "collect/worker_pool.h"

#include "base/alloc.h"
#include "base/thread.h"

struct member {
	struct urs_worker_pool *crew;
	pthread_t thread;
};

struct urs_worker_pool {
	pthread_mutex_t lock;
	pthread_cond_t called;
	pthread_cond_t finished;
	u32 places; /* for helpers in the current run */
	u32 working;
	bool dismissed;

	urs_worker_pool_job *job;
	void *context;
	u32 size;
	u32 started;
	struct member *members;
};

static void *help(void *argument)
{
	struct member *member = argument;
	struct urs_worker_pool *crew = member->crew;

	pthread_mutex_lock(&crew->lock);
	while (!crew->dismissed) {
		if (!crew->places) {
			pthread_cond_wait(&crew->called, &crew->lock);
			continue;
		}
		crew->places--;
		crew->working++;
		pthread_mutex_unlock(&crew->lock);
		crew->job(crew->context, member - crew->members);
		pthread_mutex_lock(&crew->lock);
		if (!--crew->working)
			pthread_cond_signal(&crew->finished);
	}
	pthread_mutex_unlock(&crew->lock);
	return NULL;
}

struct urs_worker_pool *urs_worker_pool_new(u32 size, urs_worker_pool_job *job,
					    void *context)
{
	struct urs_worker_pool *crew = urs_new(struct urs_worker_pool);

	*crew = (struct urs_worker_pool){
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.called = PTHREAD_COND_INITIALIZER,
		.finished = PTHREAD_COND_INITIALIZER,
		.job = job,
		.context = context,
		.size = size,
		.started = 1,
		.members = urs_alloc(size, sizeof(*crew->members)),
	};
	return crew;
}

void urs_worker_pool_free(struct urs_worker_pool *crew)
{
	if (!crew)
		return;
	pthread_mutex_lock(&crew->lock);
	crew->dismissed = true;
	pthread_cond_broadcast(&crew->called);
	pthread_mutex_unlock(&crew->lock);
	for (u32 i = 1; i < crew->started; i++)
		pthread_join(crew->members[i].thread, NULL);
	free(crew->members);
	free(crew);
}

static void recruit(struct urs_worker_pool *crew, u32 members)
{
	while (crew->started < urs_min(members, crew->size)) {
		struct member *member = &crew->members[crew->started];

		member->crew = crew;
		/* The job gets done with fewer hands, too. */
		if (urs_thread_start(&member->thread, "urs-unwind", help,
				     member))
			crew->size = crew->started;
		else
			crew->started++;
	}
}

void urs_worker_pool_run(struct urs_worker_pool *crew, u32 members)
{
	recruit(crew, members);
	pthread_mutex_lock(&crew->lock);
	crew->places = urs_min(urs_max(members, 1), crew->started) - 1;
	for (u32 i = 0; i < crew->places; i++)
		pthread_cond_signal(&crew->called);
	pthread_mutex_unlock(&crew->lock);

	crew->job(crew->context, 0);

	pthread_mutex_lock(&crew->lock);
	crew->places = 0;
	while (crew->working)
		pthread_cond_wait(&crew->finished, &crew->lock);
	pthread_mutex_unlock(&crew->lock);
}
