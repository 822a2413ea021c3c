// SPDX-License-Identifier: GPL-2.0
#include "source/live.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/resource.h>

#include <uregsample.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/file.h"
#include "source/host.h"

#define ROUND_MS 100
#define READY_MAX 64

int urs_live_init(struct urs_live *live, const struct urs_source_ops *ops,
		  const struct urs_source_config *config, const char *name)
{
	struct epoll_event ready = { .events = EPOLLIN };

	live->source.max_wait = config->max_wait;
	live->source.ops = ops;
	live->source.info.name = name;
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

void urs_live_close(struct urs_live *live)
{
	urs_sideband_free(live->sideband);
	urs_close_indirect(&live->epoll_fd);
	urs_close_indirect(&live->source.stop_fd);
}

bool urs_live_begin_round(struct urs_live *live,
			  void (*stop)(struct urs_live *live),
			  struct urs_round *round)
{
	u64 max_wait =
		__atomic_load_n(&live->source.max_wait, __ATOMIC_RELAXED);
	struct epoll_event ready[READY_MAX];

	if (live->ended)
		return false;
	epoll_wait(live->epoll_fd, ready, READY_MAX,
		   (int)urs_max(ROUND_MS, max_wait / NSEC_PER_MSEC));
	live->ended = urs_source_is_stopping(&live->source);
	if (live->ended)
		stop(live);
	round->time = urs_host_now();
	live->cpus_changed |= urs_sideband_read(live->sideband, round);
	return true;
}

static int check_tasks(const struct urs_ids *ids, const char *kind)
{
	urs_vec_for_each(id, &ids->list)
		if (!urs_host_process_of(*id))
			return urs_fail(-ESRCH, "there is no %s %u", kind, *id);
	return 0;
}

/* Each event needs a descriptor for each CPU, and each mapped file needs one. */
static void raise_descriptor_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit))
		return;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}

static int open_live(const struct urs_source_config *config,
		     struct urs_source **source)
{
	int error = check_tasks(&config->pids, "process");
	const char *why = "the module is not loaded";

	error = error ?: check_tasks(&config->tids, "thread");
	error = error ?: urs_host_check_cpus(&config->cpus);
	if (error)
		return error;
	raise_descriptor_limit();
	if (config->kind == URS_SOURCE_PERF)
		return urs_perf_source_open(config, source);
	error = urs_device_source_open(config, source);
	if (config->kind == URS_SOURCE_DEVICE ||
	    (error != -ENODEV && error != -EACCES) ||
	    urs_source_config_needs_module(config))
		return error;
	if (error == -EACCES)
		why = UREGSAMPLE_DEVICE " needs root";
	error = urs_perf_source_open(config, source);
	if (error)
		return urs_fail(error, "%s, and %s", why, urs_error_text());
	urs_note(
		"%s, so using perf_event_open: stacks up to 64 KiB, and only to the first absent page",
		why);
	return 0;
}

int urs_source_open_live(const struct urs_source_config *config,
			 struct urs_source **source)
{
	struct urs_source_config copy = *config;
	int error =
		copy.event ? urs_event_list_parse(copy.event, &copy.events) : 0;

	return error ?: open_live(&copy, source);
}
