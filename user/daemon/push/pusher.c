// SPDX-License-Identifier: GPL-2.0
#include "daemon/push/pusher.h"

#include <errno.h>
#include <pthread.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/map.h"
#include "base/thread.h"
#include "daemon/log_limit.h"
#include "daemon/push/upload.h"

#define FIRST_BACKOFF NSEC_PER_SEC
#define STOP_GRACE (2 * NSEC_PER_SEC)
#define STOP_TIMEOUT (20 * NSEC_PER_SEC)
#define NEVER UINT64_MAX

struct urs_pusher {
	pthread_t thread;
	struct urs_stats *stats;

	pthread_mutex_t lock;
	pthread_cond_t changed;
	struct urs_config *config;
	bool outbox_changed;
	bool reconfigured;
	bool stopping;
	bool stopped;

	/* Only the push thread uses the rest. */
	struct urs_uploader uploader;
	struct urs_profile_names queue;
	struct urs_log_limit log_limit;
	u64 backoff; /* 0 unless the last attempt failed */
	u64 next_attempt;
	/* Moves past a profile that the server fails on, so it blocks no other. */
	size_t next_index;
};

/* Waits between half the back-off and all of it, to spread a fleet's retries. */
static void back_off(struct urs_pusher *pusher, const struct urs_config *config,
		     int error, u64 retry_after)
{
	u64 limit = config->push.max_backoff, now = urs_clock_now(), wait;

	if (error == -ECANCELED)
		return;
	pusher->stats->push_failures++;
	urs_log_limit_update(&pusher->log_limit, error);
	pusher->backoff = urs_min(pusher->backoff * 2 ?: FIRST_BACKOFF, limit);
	wait = pusher->backoff - urs_hash_u64(now) % (pusher->backoff / 2);
	pusher->next_attempt = now + urs_max(wait, urs_min(retry_after, limit));
}

/* Returns 0 if the profile need not be sent again. */
static int push_profile(struct urs_pusher *pusher,
			const struct urs_config *config,
			const struct urs_profile_name *name,
			struct urs_upload_result *result)
{
	urs_autofree char *path =
		urs_format("%s/%s", config->directory, name->text);
	int error = urs_upload(&pusher->uploader, config, name, result);

	/* Retention has deleted the profile meanwhile, and counted it. */
	if (error && access(path, F_OK) && errno == ENOENT) {
		urs_outbox_remove(config->directory, name);
		return 0;
	}
	if (error == -EBADMSG) {
		urs_warn("%s will not be pushed: %s", name->text,
			 urs_error_text());
		pusher->stats->push_rejected++;
	} else if (!error) {
		urs_log_limit_update(&pusher->log_limit, 0);
		pusher->stats->pushed++;
	} else {
		return error;
	}
	error = urs_outbox_remove(config->directory, name);
	return error == -ENOENT ? 0 : error;
}

static bool attempt(struct urs_pusher *pusher, const struct urs_config *config)
{
	size_t index = pusher->next_index % pusher->queue.list.count;
	struct urs_upload_result result;
	int error = push_profile(pusher, config,
				 &pusher->queue.list.items[index], &result);

	if (error) {
		pusher->next_index += result.try_others;
		if (result.made_progress)
			pusher->backoff = 0;
		back_off(pusher, config, error, result.retry_after);
		return false;
	}
	urs_vec_remove(&pusher->queue.list, index, 1);
	if (index == pusher->queue.list.count)
		pusher->next_index = 0;
	pusher->backoff = 0;
	return true;
}

static void read_outbox(struct urs_pusher *pusher,
			const struct urs_config *config)
{
	int error = 0;

	pusher->queue.list.count = 0;
	if (config->push.url)
		error = urs_outbox_list(config->directory, &pusher->queue);
	if (error)
		urs_log_limit_update(&pusher->log_limit, error);
}

static u64 next_attempt_time(const struct urs_pusher *pusher)
{
	if (!pusher->queue.list.count)
		return NEVER;
	return pusher->backoff ? pusher->next_attempt : 0;
}

/* Drops the lock while it sends. Returns whether the thread should go on. */
static bool run_once(struct urs_pusher *pusher)
{
	urs_autounref_config struct urs_config *config =
		urs_config_ref(pusher->config);
	bool outbox_changed = pusher->outbox_changed,
	     stopping = pusher->stopping, sent = false;

	if (pusher->reconfigured) {
		pusher->backoff = 0;
		pusher->uploader.halvings = 0;
	}
	pusher->outbox_changed = false;
	pusher->reconfigured = false;
	pthread_mutex_unlock(&pusher->lock);
	if (outbox_changed)
		read_outbox(pusher, config);
	pusher->stats->push_waiting = pusher->queue.list.count;
	if (pusher->queue.list.count &&
	    next_attempt_time(pusher) <= urs_clock_now())
		sent = attempt(pusher, config);
	pusher->stats->push_waiting = pusher->queue.list.count;
	pthread_mutex_lock(&pusher->lock);
	return sent || !stopping;
}

static void *run(void *context)
{
	struct urs_pusher *pusher = context;

	pthread_mutex_lock(&pusher->lock);
	while (run_once(pusher))
		if (!pusher->outbox_changed && !pusher->stopping)
			urs_thread_wait_until(&pusher->changed, &pusher->lock,
					      next_attempt_time(pusher));
	pusher->stopped = true;
	pthread_cond_broadcast(&pusher->changed);
	pthread_mutex_unlock(&pusher->lock);
	return NULL;
}

static void free_pusher(struct urs_pusher *pusher)
{
	urs_http_free(pusher->uploader.http);
	urs_config_unref(pusher->config);
	urs_vec_free(&pusher->queue.list);
	pthread_cond_destroy(&pusher->changed);
	pthread_mutex_destroy(&pusher->lock);
	free(pusher);
}

int urs_pusher_start(struct urs_config *config, struct urs_stats *stats,
		     struct urs_pusher **pusher)
{
	struct urs_pusher *new = urs_new(struct urs_pusher);
	int error;

	new->uploader.http = urs_http_new();
	new->stats = stats;
	new->config = urs_config_ref(config);
	new->outbox_changed = true;
	new->log_limit.activity = "pushing";
	pthread_mutex_init(&new->lock, NULL);
	pthread_cond_init(&new->changed, NULL);
	error = urs_thread_start(&new->thread, "urs-push", run, new);
	if (error)
		free_pusher(new);
	else
		*pusher = new;
	return error;
}

static bool wait_for_stop(struct urs_pusher *pusher, u64 timeout)
{
	u64 deadline = urs_clock_now() + timeout;
	bool stopped;

	pthread_mutex_lock(&pusher->lock);
	pusher->stopping = true;
	pthread_cond_broadcast(&pusher->changed);
	while (!pusher->stopped && urs_clock_now() < deadline)
		urs_thread_wait_until(&pusher->changed, &pusher->lock,
				      deadline);
	stopped = pusher->stopped;
	pthread_mutex_unlock(&pusher->lock);
	return stopped;
}

void urs_pusher_stop(struct urs_pusher *pusher)
{
	if (!pusher)
		return;
	wait_for_stop(pusher, STOP_GRACE);
	urs_http_cancel(pusher->uploader.http);
	/* A thread that hangs on the folder ends with the process. */
	if (!wait_for_stop(pusher, STOP_TIMEOUT))
		return;
	pthread_join(pusher->thread, NULL);
	free_pusher(pusher);
}

void urs_pusher_configure(struct urs_pusher *pusher, struct urs_config *config)
{
	pthread_mutex_lock(&pusher->lock);
	urs_config_unref(pusher->config);
	pusher->config = urs_config_ref(config);
	pusher->reconfigured = true;
	pusher->outbox_changed = true;
	pthread_cond_broadcast(&pusher->changed);
	pthread_mutex_unlock(&pusher->lock);
}

void urs_pusher_notify(struct urs_pusher *pusher)
{
	pthread_mutex_lock(&pusher->lock);
	pusher->outbox_changed = true;
	pthread_cond_broadcast(&pusher->changed);
	pthread_mutex_unlock(&pusher->lock);
}
