// SPDX-License-Identifier: GPL-2.0
#include "collect/worker_pool.h"

#include "base/alloc.h"
#include "base/thread.h"

struct worker {
	struct urs_worker_pool *pool;
	pthread_t thread;
};

struct urs_worker_pool {
	pthread_mutex_t lock;
	pthread_cond_t has_work;
	pthread_cond_t finished;
	u32 vacancies; /* threads that may still join the current run */
	u32 working;
	bool exiting;

	urs_worker_pool_job *job;
	void *context;
	u32 size;
	u32 started;
	struct worker *workers;
};

static void *work(void *argument)
{
	struct worker *worker = argument;
	struct urs_worker_pool *pool = worker->pool;

	pthread_mutex_lock(&pool->lock);
	while (!pool->exiting) {
		if (!pool->vacancies) {
			pthread_cond_wait(&pool->has_work, &pool->lock);
			continue;
		}
		pool->vacancies--;
		pool->working++;
		pthread_mutex_unlock(&pool->lock);
		pool->job(pool->context, worker - pool->workers);
		pthread_mutex_lock(&pool->lock);
		if (!--pool->working)
			pthread_cond_signal(&pool->finished);
	}
	pthread_mutex_unlock(&pool->lock);
	return NULL;
}

struct urs_worker_pool *urs_worker_pool_new(u32 size, urs_worker_pool_job *job,
					    void *context)
{
	struct urs_worker_pool *pool = urs_new(struct urs_worker_pool);

	*pool = (struct urs_worker_pool){
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.has_work = PTHREAD_COND_INITIALIZER,
		.finished = PTHREAD_COND_INITIALIZER,
		.job = job,
		.context = context,
		.size = size,
		.started = 1,
		.workers = urs_alloc(size, sizeof(*pool->workers)),
	};
	return pool;
}

void urs_worker_pool_free(struct urs_worker_pool *pool)
{
	if (!pool)
		return;
	pthread_mutex_lock(&pool->lock);
	pool->exiting = true;
	pthread_cond_broadcast(&pool->has_work);
	pthread_mutex_unlock(&pool->lock);
	for (u32 i = 1; i < pool->started; i++)
		pthread_join(pool->workers[i].thread, NULL);
	free(pool->workers);
	free(pool);
}

static void start_threads(struct urs_worker_pool *pool, u32 count)
{
	while (pool->started < urs_min(count, pool->size)) {
		struct worker *worker = &pool->workers[pool->started];

		worker->pool = pool;
		/* The job can be done by the threads that exist. */
		if (urs_thread_start(&worker->thread, "urs-unwind", work,
				     worker))
			pool->size = pool->started;
		else
			pool->started++;
	}
}

void urs_worker_pool_run(struct urs_worker_pool *pool, u32 count)
{
	start_threads(pool, count);
	pthread_mutex_lock(&pool->lock);
	pool->vacancies = urs_min(urs_max(count, 1), pool->started) - 1;
	for (u32 i = 0; i < pool->vacancies; i++)
		pthread_cond_signal(&pool->has_work);
	pthread_mutex_unlock(&pool->lock);

	pool->job(pool->context, 0);

	pthread_mutex_lock(&pool->lock);
	pool->vacancies = 0;
	while (pool->working)
		pthread_cond_wait(&pool->finished, &pool->lock);
	pthread_mutex_unlock(&pool->lock);
}
