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
#define IDLE_TIME (500 * NSEC_PER_MSEC)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t finished = PTHREAD_COND_INITIALIZER;
static LIST_HEAD(, urs_timed_call) abandoned;
static u64 budget_full_at;
/* At most one thread waits for a call, and takes it from @offered. */
static pthread_cond_t has_offer = PTHREAD_COND_INITIALIZER;
static struct urs_timed_call *offered;
static bool has_idle_thread;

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

/* Under @lock. Returns NULL if no call comes soon. */
static struct urs_timed_call *wait_for_offer(void)
{
	u64 deadline = urs_clock_now() + IDLE_TIME;
	struct urs_timed_call *call;

	has_idle_thread = true;
	while (!offered && urs_clock_now() < deadline)
		urs_thread_wait_until(&has_offer, &lock, deadline);
	call = offered;
	offered = NULL;
	has_idle_thread = false;
	return call;
}

static bool offer(struct urs_timed_call *call)
{
	bool is_taken;

	pthread_mutex_lock(&lock);
	is_taken = has_idle_thread && !offered;
	if (is_taken)
		offered = call;
	pthread_mutex_unlock(&lock);
	pthread_cond_signal(&has_offer);
	return is_taken;
}

/* Returns the thread's next call, or NULL. */
static struct urs_timed_call *run_call(struct urs_timed_call *call)
{
	struct urs_timed_call *next = NULL;
	bool was_abandoned;

	call->run(call);
	pthread_mutex_lock(&lock);
	call->done = true;
	was_abandoned = call->abandoned;
	if (was_abandoned)
		LIST_REMOVE(call, link);
	pthread_cond_broadcast(&finished);
	if (!was_abandoned && call->is_frequent && !has_idle_thread)
		next = wait_for_offer();
	pthread_mutex_unlock(&lock);
	if (was_abandoned)
		call->discard(call);
	return next;
}

static void *work(void *call)
{
	while (call)
		call = run_call(call);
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
	if (call->is_frequent && offer(call))
		return wait_for(call);
	/* At the limit on threads, run the call without a timeout. */
	if (urs_thread_start(&thread, "urs-open", work, call)) {
		call->run(call);
		return 0;
	}
	pthread_detach(thread);
	return wait_for(call);
}
