// SPDX-License-Identifier: GPL-2.0
#include "object/io/timed_call.h"

#include <errno.h>
#include <pthread.h>

#include "base/clock.h"
#include "base/thread.h"

#define TIMEOUT_MAX (5 * NSEC_PER_SEC)
#define TIMEOUT_MIN (250 * NSEC_PER_MSEC)
/* Slow calls get this much time at once, and then a tenth of all time. */
#define BUDGET (10 * NSEC_PER_SEC)
#define BUDGET_RATIO 10
/* Counted apart for lookups and devices, so neither kind starves the other. */
#define ABANDONED_MAX 64

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t finished = PTHREAD_COND_INITIALIZER;
static LIST_HEAD(, urs_timed_call) abandoned;
static u64 budget_full_at;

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

/*
 * A server that is slow but answers would never time out. So the timeout
 * shrinks as slow calls use up the budget, which healthy mounts do not notice.
 */
static u64 timeout_at(u64 now)
{
	u64 used = (urs_max(budget_full_at, now) - now) / BUDGET_RATIO;

	return urs_min(BUDGET - urs_min(used, BUDGET - TIMEOUT_MIN),
		       TIMEOUT_MAX);
}

static int wait_for(struct urs_timed_call *call)
{
	u64 start = urs_clock_now(), end;
	struct timespec deadline;
	bool done;

	pthread_mutex_lock(&lock);
	end = start + timeout_at(start);
	deadline.tv_sec = (time_t)(end / NSEC_PER_SEC);
	deadline.tv_nsec = (long)(end % NSEC_PER_SEC);
	while (!call->done &&
	       !pthread_cond_clockwait(&finished, &lock, CLOCK_MONOTONIC,
				       &deadline))
		;
	done = call->done;
	if (!done) {
		call->abandoned = true;
		LIST_INSERT_HEAD(&abandoned, call, link);
	}
	end = urs_clock_now();
	if (end - start >= TIMEOUT_MIN)
		budget_full_at = urs_min(urs_max(budget_full_at, end) +
						 (end - start) * BUDGET_RATIO,
					 end + BUDGET * BUDGET_RATIO);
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
