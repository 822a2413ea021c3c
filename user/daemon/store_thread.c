// SPDX-License-Identifier: GPL-2.0
#include "daemon/store_thread.h"

#include <errno.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/file.h"
#include "base/thread.h"
#include "daemon/log_limit.h"
#include "daemon/store/outbox.h"
#include "daemon/store/retention.h"
#include "daemon/store/store.h"

#define UNWRITTEN_MAX (32 * MIB)
#define STOP_TIMEOUT (20 * NSEC_PER_SEC)
/* Retention looks at every file, so it runs less often in a large folder. */
#define RETENTION_PAUSE_PER_FILE NSEC_PER_MSEC

struct unwritten {
	struct urs_encoded_profile file;
	struct urs_config *config; /* the one in force when the interval ended */
	bool has_samples;
};

struct urs_store_thread {
	pthread_t thread;
	struct urs_stats *stats;
	struct urs_pusher *pusher;
	struct urs_log_limit keeping; /* the main thread's */

	pthread_mutex_t lock;
	pthread_cond_t changed;
	struct urs_config *config;
	URS_VEC(struct unwritten) queue; /* oldest first */
	u64 queued_bytes;
	struct stat locked_folder;
	bool has_work;
	bool reconfigured;
	bool stopping;
	bool stopped;

	/* Only the store thread uses the rest. */
	int folder_lock;
	u64 next_retention;
	struct urs_log_limit writing;
	struct urs_log_limit queueing;
	struct urs_log_limit deleting;
};

static bool has_locked(struct urs_store_thread *store, const char *folder)
{
	struct stat status;
	bool same;

	if (stat(folder, &status))
		return false;
	pthread_mutex_lock(&store->lock);
	same = status.st_dev == store->locked_folder.st_dev &&
	       status.st_ino == store->locked_folder.st_ino;
	pthread_mutex_unlock(&store->lock);
	return same;
}

static void set_folder_lock(struct urs_store_thread *store, int fd)
{
	struct stat status = {};

	fstat(fd, &status);
	pthread_mutex_lock(&store->lock);
	store->locked_folder = status;
	pthread_mutex_unlock(&store->lock);
	urs_close_indirect(&store->folder_lock);
	store->folder_lock = fd;
}

/* The folder may be new in the settings, deleted, or mounted over. */
static int lock_folder(struct urs_store_thread *store, const char *folder)
{
	int fd, error;

	if (has_locked(store, folder))
		return 0;
	error = urs_store_lock(folder, -1, -1, &fd);
	if (!error)
		set_folder_lock(store, fd);
	return error;
}

static int write_profile(struct urs_store_thread *store,
			 const struct urs_config *config,
			 const struct unwritten *profile)
{
	struct urs_profile_name name;
	int error = lock_folder(store, config->directory);

	error = error ?:
			urs_store_write(config->directory, &profile->file,
					&name);
	if (!error && config->push.url && profile->has_samples)
		urs_log_limit_update(&store->queueing,
				     urs_outbox_add(config->directory, &name));
	return error;
}

/* These three need the lock. */
static struct unwritten take_oldest(struct urs_store_thread *store)
{
	struct unwritten profile = store->queue.items[0];

	urs_vec_remove(&store->queue, 0, 1);
	store->queued_bytes -= profile.file.size;
	return profile;
}

static void put_back(struct urs_store_thread *store, struct unwritten profile)
{
	urs_vec_push(&store->queue);
	memmove(store->queue.items + 1, store->queue.items,
		(store->queue.count - 1) * sizeof(profile));
	store->queue.items[0] = profile;
	store->queued_bytes += profile.file.size;
}

static void release(struct urs_store_thread *store, struct unwritten profile)
{
	free(profile.file.bytes);
	urs_config_unref(profile.config);
	store->stats->unwritten--;
}

/* Called with the lock, which it drops while it writes. */
static int write_oldest(struct urs_store_thread *store)
{
	urs_autounref_config struct urs_config *config =
		urs_config_ref(store->config);
	struct unwritten profile = take_oldest(store);
	int error;

	pthread_mutex_unlock(&store->lock);
	error = write_profile(store, profile.config, &profile);
	/* A reload may have named a better folder meanwhile. */
	if (error && config != profile.config)
		error = write_profile(store, config, &profile);
	urs_log_limit_update(&store->writing, error);
	pthread_mutex_lock(&store->lock);
	if (error) {
		store->stats->write_failures++;
		put_back(store, profile);
	} else {
		store->stats->written++;
		release(store, profile);
	}
	return error;
}

static void apply_retention(struct urs_store_thread *store,
			    const struct urs_config *config)
{
	int error = lock_folder(store, config->directory);

	urs_log_limit_update(
		&store->deleting,
		error ?: urs_retention_enforce(config, store->stats));
	store->next_retention = urs_clock_now() +
				store->stats->stored * RETENTION_PAUSE_PER_FILE;
}

/* Called with the lock, which it drops while it uses the folder. */
static void work(struct urs_store_thread *store)
{
	urs_autounref_config struct urs_config *config = NULL;

	while (store->queue.count && !write_oldest(store))
		;
	config = urs_config_ref(store->config);
	if (store->reconfigured)
		store->next_retention = 0;
	store->reconfigured = false;
	pthread_mutex_unlock(&store->lock);
	if (urs_clock_now() >= store->next_retention)
		apply_retention(store, config);
	if (config->push.url)
		urs_pusher_notify(store->pusher);
	pthread_mutex_lock(&store->lock);
}

static void *run(void *context)
{
	struct urs_store_thread *store = context;

	pthread_mutex_lock(&store->lock);
	while (store->has_work || !store->stopping) {
		if (store->has_work) {
			store->has_work = false;
			work(store);
		} else {
			pthread_cond_wait(&store->changed, &store->lock);
		}
	}
	store->stopped = true;
	pthread_cond_broadcast(&store->changed);
	pthread_mutex_unlock(&store->lock);
	return NULL;
}

static void free_store(struct urs_store_thread *store)
{
	while (store->queue.count)
		release(store, take_oldest(store));
	urs_vec_free(&store->queue);
	urs_close_indirect(&store->folder_lock);
	urs_config_unref(store->config);
	pthread_cond_destroy(&store->changed);
	pthread_mutex_destroy(&store->lock);
	free(store);
}

int urs_store_thread_start(struct urs_config *config, int folder_lock,
			   struct urs_stats *stats, struct urs_pusher *pusher,
			   struct urs_store_thread **result)
{
	struct urs_store_thread *store = urs_new(struct urs_store_thread);
	int error;

	*store = (struct urs_store_thread){
		.stats = stats,
		.pusher = pusher,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.changed = PTHREAD_COND_INITIALIZER,
		.config = urs_config_ref(config),
		.folder_lock = -1,
		.keeping.activity = "keeping profiles",
		.writing.activity = "writing profiles",
		.queueing.activity = "queueing profiles to push",
		.deleting.activity = "deleting old profiles",
	};
	set_folder_lock(store, folder_lock);
	apply_retention(store, config);
	error = urs_thread_start(&store->thread, "urs-store", run, store);
	if (error)
		free_store(store);
	else
		*result = store;
	return error;
}

int urs_store_thread_stop(struct urs_store_thread *store)
{
	u64 deadline = urs_clock_now() + STOP_TIMEOUT;
	bool stopped;

	if (!store)
		return 0;
	pthread_mutex_lock(&store->lock);
	store->stopping = true;
	pthread_cond_broadcast(&store->changed);
	while (!store->stopped && urs_clock_now() < deadline)
		urs_thread_wait_until(&store->changed, &store->lock, deadline);
	stopped = store->stopped;
	pthread_mutex_unlock(&store->lock);
	if (store->stats->unwritten)
		urs_warn("profiles that could not be written are lost: %llu",
			 (u64)store->stats->unwritten);
	if (!stopped)
		return urs_fail(-ETIMEDOUT, "%s does not answer",
				store->config->directory);
	pthread_join(store->thread, NULL);
	free_store(store);
	return 0;
}

static int enqueue(struct urs_store_thread *store, struct unwritten profile)
{
	int error = 0;

	pthread_mutex_lock(&store->lock);
	while (store->queue.count &&
	       store->queued_bytes + profile.file.size > UNWRITTEN_MAX) {
		release(store, take_oldest(store));
		store->stats->dropped++;
		error = urs_fail(
			-ENOBUFS,
			"%llu MiB wait to be written to %s, so the oldest are dropped",
			UNWRITTEN_MAX / MIB, store->config->directory);
	}
	profile.config = urs_config_ref(store->config);
	*urs_vec_push(&store->queue) = profile;
	store->queued_bytes += profile.file.size;
	store->stats->unwritten++;
	store->has_work = true;
	pthread_cond_broadcast(&store->changed);
	pthread_mutex_unlock(&store->lock);
	return error;
}

void urs_store_thread_add(struct urs_store_thread *store,
			  struct urs_profile *profile)
{
	struct unwritten next = { .has_samples = profile->samples.count };
	int error = urs_store_encode(profile, &next.file);

	if (error)
		store->stats->dropped++;
	else
		error = enqueue(store, next);
	/* With a full queue, a small profile may still fit now and then. */
	if (error || store->stats->unwritten <= 1)
		urs_log_limit_update(&store->keeping, error);
}

void urs_store_thread_configure(struct urs_store_thread *store,
				struct urs_config *config)
{
	pthread_mutex_lock(&store->lock);
	urs_config_unref(store->config);
	store->config = urs_config_ref(config);
	store->reconfigured = true;
	store->has_work = true;
	pthread_cond_broadcast(&store->changed);
	pthread_mutex_unlock(&store->lock);
}

int urs_store_thread_check_folder(struct urs_store_thread *store,
				  const char *folder)
{
	urs_autoclose int fd = -1;

	if (has_locked(store, folder))
		return 0;
	return urs_store_lock(folder, -1, -1, &fd) ?:
		       urs_store_check_writable(folder);
}
