// SPDX-License-Identifier: GPL-2.0
#include "source/live.h"

#include <sys/epoll.h>
#include <sys/eventfd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/file.h"
#include "source/host.h"
#include "source/memory_sizes.h"

#define ROUND_MS 100
#define SHORT_ROUND_MS 10
#define READY_MAX 64

static struct urs_live *live_of(struct urs_source *source)
{
	return container_of(source, struct urs_live, source);
}

static int wait_ms(const struct urs_live *live)
{
	u64 max_wait =
		__atomic_load_n(&live->source.max_wait, __ATOMIC_RELAXED);
	u64 ms = urs_max(ROUND_MS, max_wait / NSEC_PER_MSEC);
	u64 now = urs_host_now(), start = urs_max(live->source.start_time, now);

	if (!max_wait &&
	    urs_clock_now() < __atomic_load_n(&live->source.hurry_until,
					      __ATOMIC_RELAXED))
		ms = SHORT_ROUND_MS;
	if (!live->enabled)
		ms = urs_min(ms,
			     (start - now + NSEC_PER_MSEC - 1) / NSEC_PER_MSEC);
	return (int)ms;
}

/*
 * Waits for a ring's watermark or a timeout, and copies everything up to now.
 * Every change that such a record depends on is in the rings by then.
 */
static void copy_rings(void *context, struct urs_ring_copy *copy)
{
	struct urs_live *live = context;
	struct epoll_event ready[READY_MAX];

	epoll_wait(live->epoll_fd, ready, READY_MAX, wait_ms(live));
	copy->last = urs_source_is_stopping(&live->source);
	if (!copy->last && !live->enabled &&
	    urs_host_now() >= live->source.start_time) {
		live->enabled = true;
		copy->error = live->ops->enable(live);
	}
	if (copy->error) {
		copy->failure = urs_strdup(urs_error_text());
		copy->last = true;
	}
	if (copy->last && live->enabled) {
		/* Stopping takes grace periods, in which nothing is sampled. */
		live->source.stop_time = urs_host_now();
		live->ops->disable(live);
	}
	copy->time = urs_host_now();
	if (live->source.queue_size && live->ops->time_of_size && !copy->last)
		copy->time = urs_min(
			copy->time,
			live->ops->time_of_size(live, live->source.queue_size));
	urs_sideband_drain(live->sideband, copy->time, &copy->sideband);
	live->ops->copy(live, copy);
}

/*
 * The first round starts the thread, and not the opening: capabilities belong
 * to a thread, and the daemon changes its own in between.
 */
static int start_thread(struct urs_live *live)
{
	return urs_ring_thread_start(
		copy_rings, live,
		live->source.queue_size ?:
					  urs_ring_queue_size(live->ring_bytes),
		&live->thread);
}

static int next_round(struct urs_source *source, struct urs_round *round)
{
	struct urs_live *live = live_of(source);
	int error = live->thread ? 0 : start_thread(live);
	struct urs_ring_copy *copy = error ? NULL :
					     urs_ring_thread_next(live->thread);
	size_t start = 0;

	if (!copy)
		return error;
	if (copy->error)
		return urs_fail(copy->error, "%s", copy->failure);
	round->time = copy->time;
	round->bytes = copy->bytes.count;
	round->nr_partitions = round->bytes ? copy->ends.count : 0;
	live->partitions.count = 0;
	for (u32 i = 0; i < round->nr_partitions; i++) {
		size_t end = copy->ends.items[i];

		*urs_vec_push(&live->partitions) =
			urs_cursor_over(copy->bytes.items + start, end - start);
		start = end;
	}
	urs_sideband_apply(live->sideband, &copy->sideband, round);
	if (source->on_round)
		source->on_round(source->on_round_context, round);
	return 1;
}

static int next_record(struct urs_source *source, u32 partition,
		       struct urs_record *record)
{
	struct urs_live *live = live_of(source);
	struct urs_cursor *bytes = &live->partitions.items[partition];
	int found = 0;

	while (!found && urs_cursor_left(bytes))
		found = live->ops->parse(live, partition, bytes, record);
	return found;
}

static void free_source(struct urs_source *source)
{
	struct urs_live *live = live_of(source);

	urs_source_stop(source);
	urs_ring_thread_free(live->thread);
	urs_sideband_free(live->sideband);
	urs_close_indirect(&live->epoll_fd);
	urs_close_indirect(&live->source.stop_fd);
	urs_vec_free(&live->partitions);
	live->ops->free(live);
}

int urs_live_init(struct urs_live *live, const struct urs_live_ops *ops,
		  const struct urs_source_config *config)
{
	static const struct urs_source_ops source_ops = { next_round,
							  next_record,
							  free_source };
	struct epoll_event ready = { .events = EPOLLIN };

	live->ops = ops;
	live->source.ops = &source_ops;
	live->source.max_wait = config->max_wait;
	live->source.queue_size = config->queue_size;
	live->source.info.name = ops->name;
	live->source.info.live = true;
	urs_host_describe(&live->source.info);
	live->source.stop_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	live->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (live->source.stop_fd < 0 || live->epoll_fd < 0 ||
	    epoll_ctl(live->epoll_fd, EPOLL_CTL_ADD, live->source.stop_fd,
		      &ready))
		return urs_fail_errno("cannot wait for samples");
	return 0;
}

int urs_live_start(struct urs_live *live,
		   const struct urs_source_config *config)
{
	live->source.start_time = urs_host_now() + config->delay;
	live->enabled = !config->delay;
	return live->enabled ? live->ops->enable(live) : 0;
}
