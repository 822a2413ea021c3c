// SPDX-License-Identifier: GPL-2.0
#include "object/io/timed_call.h"

#include <errno.h>
#include <pthread.h>

#include "base/clock.h"
#include "base/thread.h"

#define PATIENCE_SECONDS 5
/* Once a file system has hung, it is likely to be that again. */
#define SHORT_PATIENCE_SECONDS 1
/* Of lookups and of devices each, so that the ones do not shut out the others. */
#define ABANDONED_MAX 64
/* A slow place may take a tenth of the time, and ten seconds in one go. */
#define SLOW (100 * NSEC_PER_MSEC)
#define DEBT_FACTOR 10
#define DEBT_MAX (100 * NSEC_PER_SEC)
#define DEBTORS_MAX 64

struct debtor {
	u64 account;
	u64 paid_at;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t finished = PTHREAD_COND_INITIALIZER;
static LIST_HEAD(, urs_timed_call) abandoned;
static struct debtor debtors[DEBTORS_MAX];

/* Anyone can make up new paths, so all lookups share one. */
static u64 account_of(u64 place)
{
	return place & URS_PLACE_LOOKUP ?: place;
}

/* The entry of @account; else the one that is least worth keeping. */
static struct debtor *find_debtor(u64 account)
{
	struct debtor *least = debtors;

	for (size_t i = 0; i < DEBTORS_MAX; i++) {
		if (debtors[i].account == account)
			return &debtors[i];
		if (debtors[i].paid_at < least->paid_at)
			least = &debtors[i];
	}
	return least;
}

static void charge(u64 place, u64 since)
{
	u64 now = urs_clock_now();
	struct debtor *debtor;

	if (now - since < SLOW)
		return;
	debtor = find_debtor(account_of(place));
	if (debtor->account != account_of(place) || debtor->paid_at < now)
		*debtor = (struct debtor){ account_of(place), now };
	debtor->paid_at += (now - since) * DEBT_FACTOR;
}

static bool is_in_debt(u64 place)
{
	const struct debtor *debtor = find_debtor(account_of(place));

	return debtor->account == account_of(place) &&
	       debtor->paid_at > urs_clock_now() + DEBT_MAX;
}

static bool is_stuck(u64 place)
{
	const struct urs_timed_call *other;
	u32 alike = 0;

	LIST_FOREACH(other, &abandoned, link)
	{
		if (other->place == place)
			return true;
		alike += !((other->place ^ place) & URS_PLACE_LOOKUP);
	}
	return alike >= ABANDONED_MAX;
}

bool urs_timed_call_enter(struct urs_timed_call *errand, u64 place)
{
	bool is_free;

	pthread_mutex_lock(&lock);
	is_free = !is_stuck(place) && !is_in_debt(place);
	errand->place = place;
	pthread_mutex_unlock(&lock);
	return is_free;
}

static void *work(void *context)
{
	struct urs_timed_call *errand = context;
	bool unwanted;

	errand->run(errand);
	pthread_mutex_lock(&lock);
	errand->done = true;
	unwanted = errand->abandoned;
	if (unwanted)
		LIST_REMOVE(errand, link);
	pthread_cond_broadcast(&finished);
	pthread_mutex_unlock(&lock);
	if (unwanted)
		errand->discard(errand);
	return NULL;
}

static bool wait_for(struct urs_timed_call *errand)
{
	u64 since = urs_clock_now();
	struct timespec deadline;
	bool done;

	clock_gettime(CLOCK_MONOTONIC, &deadline);
	pthread_mutex_lock(&lock);
	deadline.tv_sec += LIST_EMPTY(&abandoned) ? PATIENCE_SECONDS :
						    SHORT_PATIENCE_SECONDS;
	while (!errand->done &&
	       !pthread_cond_clockwait(&finished, &lock, CLOCK_MONOTONIC,
				       &deadline))
		;
	done = errand->done;
	if (!done) {
		errand->abandoned = true;
		LIST_INSERT_HEAD(&abandoned, errand, link);
	}
	charge(errand->place, since);
	pthread_mutex_unlock(&lock);
	return done;
}

int urs_timed_call_run(struct urs_timed_call *errand, u64 place)
{
	pthread_t thread;

	if (!urs_timed_call_enter(errand, place)) {
		errand->discard(errand);
		return -ETIMEDOUT;
	}
	/* Where there can be no more threads, take the risk. */
	if (urs_thread_start(&thread, "urs-open", work, errand)) {
		errand->run(errand);
		return 0;
	}
	pthread_detach(thread);
	return wait_for(errand) ? 0 : -ETIMEDOUT;
}
