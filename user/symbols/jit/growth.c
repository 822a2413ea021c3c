// SPDX-License-Identifier: GPL-2.0
#include "symbols/jit/growth.h"

#include <errno.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/thread.h"
#include "base/vec.h"
#include "source/host.h"

#define WATCH_INTERVAL_US 4000
#define WATCH_TIME (5 * NSEC_PER_SEC)
/* A file's mtime comes from a clock that lags by up to one tick. */
#define MTIME_LAG (10 * NSEC_PER_MSEC)

/* The bytes from the last step's size up to @size came in (after, before]. */
struct step {
	u64 size;
	u64 after;
	u64 before;
};

struct urs_growth {
	int fd;
	pthread_mutex_t lock;
	URS_VEC(struct step) steps;
	u64 checked_at;
	u64 watch_until;
	bool watching; /* the thread has not ended */
	bool joinable;
	pthread_t thread;
};

struct urs_growth *urs_growth_new(int fd)
{
	struct urs_growth *growth = urs_new(struct urs_growth);

	growth->fd = fd;
	pthread_mutex_init(&growth->lock, NULL);
	return growth;
}

void urs_growth_free(struct urs_growth *growth)
{
	pthread_mutex_lock(&growth->lock);
	growth->watch_until = 0;
	pthread_mutex_unlock(&growth->lock);
	if (growth->joinable)
		pthread_join(growth->thread, NULL);
	pthread_mutex_destroy(&growth->lock);
	urs_vec_free(&growth->steps);
	free(growth);
}

static void add_step(struct urs_growth *growth, const struct stat *status)
{
	u64 written = status->st_mtim.tv_sec * NSEC_PER_SEC +
		      status->st_mtim.tv_nsec - urs_host_wall_offset() +
		      MTIME_LAG;
	struct step step = { status->st_size, growth->checked_at,
			     urs_host_now() };
	size_t old = 0;

	if (written > step.after)
		step.before = urs_min(step.before, written);
	while (old + 1 < growth->steps.count &&
	       growth->steps.items[old + 1].before + URS_GROWTH_HISTORY <
		       step.before)
		old++;
	urs_vec_remove(&growth->steps, 0, old);
	*urs_vec_push(&growth->steps) = step;
	/* The first step stands for all that came before it. */
	growth->steps.items[0].after = 0;
}

static int check_size(struct urs_growth *growth, struct stat *status)
{
	u64 now = urs_host_now();

	if (fstat(growth->fd, status))
		return -errno;
	if (growth->steps.count &&
	    (u64)status->st_size < urs_vec_last(&growth->steps)->size)
		growth->steps.count = 0;
	if (!growth->steps.count ||
	    (u64)status->st_size != urs_vec_last(&growth->steps)->size)
		add_step(growth, status);
	growth->checked_at = now;
	return 0;
}

int urs_growth_stat(struct urs_growth *growth, struct stat *status)
{
	int error;

	pthread_mutex_lock(&growth->lock);
	error = check_size(growth, status);
	pthread_mutex_unlock(&growth->lock);
	return error;
}

void urs_growth_restart(struct urs_growth *growth)
{
	pthread_mutex_lock(&growth->lock);
	if (growth->steps.count) {
		urs_vec_remove(&growth->steps, 0, growth->steps.count - 1);
		growth->steps.items[0].after = 0;
	}
	pthread_mutex_unlock(&growth->lock);
}

static void *watch(void *context)
{
	struct urs_growth *growth = context;
	struct stat status;
	bool watching = true;

	while (watching) {
		usleep(WATCH_INTERVAL_US);
		pthread_mutex_lock(&growth->lock);
		check_size(growth, &status);
		watching = growth->checked_at < growth->watch_until;
		growth->watching = watching;
		pthread_mutex_unlock(&growth->lock);
	}
	return NULL;
}

void urs_growth_watch(struct urs_growth *growth)
{
	bool was_watching;

	pthread_mutex_lock(&growth->lock);
	growth->watch_until = urs_host_now() + WATCH_TIME;
	was_watching = growth->watching;
	growth->watching = true;
	pthread_mutex_unlock(&growth->lock);
	if (was_watching)
		return;
	if (growth->joinable)
		pthread_join(growth->thread, NULL);
	growth->joinable = !urs_thread_start(&growth->thread, "urs-jit-map",
					     watch, growth);
}

void urs_growth_size_at(struct urs_growth *growth, u64 time, u64 *least,
			u64 *most)
{
	*least = *most = 0;
	pthread_mutex_lock(&growth->lock);
	for (size_t i = growth->steps.count; i-- && !*least;) {
		const struct step *step = &growth->steps.items[i];

		if (!*most && step->after < time)
			*most = step->size;
		if (step->before <= time)
			*least = step->size;
	}
	pthread_mutex_unlock(&growth->lock);
}
