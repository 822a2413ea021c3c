// SPDX-License-Identifier: GPL-2.0
#include "object/io/timed_call.h"

#include <errno.h>
#include <pthread.h>

#include "base/thread.h"

#define TIMEOUT_SECONDS 5
/* While one call hangs, the next slow one is likely on the same server. */
#define SHORT_TIMEOUT_SECONDS 1
/* Counted apart for lookups and devices, so neither kind starves the other. */
#define ABANDONED_MAX 64

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t finished = PTHREAD_COND_INITIALIZER;
static LIST_HEAD(, urs_timed_call) abandoned;

static bool is_stuck(u64 key)
{
	const struct urs_timed_call *other;
	u32 same_kind = 0;

	LIST_FOREACH(other, &abandoned, link)
	{
		if (other->key == key)
			return true;
		same_kind += !((other->key ^ key) & URS_TIMED_CALL_LOOKUP);
	}
	return same_kind >= ABANDONED_MAX;
}

int urs_timed_call_set_key(struct urs_timed_call *call, u64 key)
{
	int error;

	pthread_mutex_lock(&lock);
	error = is_stuck(key) ? -ETIMEDOUT : 0;
	call->key = key;
	pthread_mutex_unlock(&lock);
	return error;
}

static void *work(void *context)
{
	struct urs_timed_call *call = context;
	bool was_abandoned;

	call->run(call);
	pthread_mutex_lock(&lock);
	call->done = true;
	was_abandoned = call->abandoned;
	if (was_abandoned)
		LIST_REMOVE(call, link);
	pthread_cond_broadcast(&finished);
	pthread_mutex_unlock(&lock);
	if (was_abandoned)
		call->discard(call);
	return NULL;
}

static int wait_for(struct urs_timed_call *call)
{
	struct timespec deadline;
	bool done;

	clock_gettime(CLOCK_MONOTONIC, &deadline);
	pthread_mutex_lock(&lock);
	deadline.tv_sec += LIST_EMPTY(&abandoned) ? TIMEOUT_SECONDS :
						    SHORT_TIMEOUT_SECONDS;
	while (!call->done &&
	       !pthread_cond_clockwait(&finished, &lock, CLOCK_MONOTONIC,
				       &deadline))
		;
	done = call->done;
	if (!done) {
		call->abandoned = true;
		LIST_INSERT_HEAD(&abandoned, call, link);
	}
	pthread_mutex_unlock(&lock);
	return done ? 0 : -ETIMEDOUT;
}

int urs_timed_call_run(struct urs_timed_call *call, u64 key)
{
	pthread_t thread;

	if (urs_timed_call_set_key(call, key)) {
		call->discard(call);
		return -ETIMEDOUT;
	}
	/* At the limit on threads, run the call without a timeout. */
	if (urs_thread_start(&thread, "urs-open", work, call)) {
		call->run(call);
		return 0;
	}
	pthread_detach(thread);
	return wait_for(call);
}
