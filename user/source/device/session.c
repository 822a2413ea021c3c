// SPDX-License-Identifier: GPL-2.0
#include "source/device/session.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/file.h"
#include "source/host.h"

static int open_device(int *fd)
{
	*fd = open(UREGSAMPLE_DEVICE, O_RDWR | O_CLOEXEC | O_NONBLOCK);
	if (*fd >= 0)
		return 0;
	if (errno == ENOENT || errno == ENODEV || errno == ENXIO)
		return urs_fail(
			-ENODEV, UREGSAMPLE_DEVICE
			": the module is not loaded: run 'modprobe uregsample'");
	if (errno == EACCES || errno == EPERM)
		return urs_fail(
			-EACCES, UREGSAMPLE_DEVICE
			": permission denied: run as root or with CAP_PERFMON");
	return urs_fail_errno(UREGSAMPLE_DEVICE);
}

/* Never -ENODEV or -EACCES, which would make the caller fall back to perf. */
static int explain_refusal(int fd)
{
	struct uregsample_error refusal = { .size = sizeof(refusal) };
	int error = errno;

	if (ioctl(fd, UREGSAMPLE_IOC_ERROR, &refusal) || !refusal.message[0])
		return urs_fail(-EINVAL, UREGSAMPLE_DEVICE ": %s",
				strerror(error));
	return urs_fail(-EINVAL, UREGSAMPLE_DEVICE ": %.*s",
			(int)sizeof(refusal.message), refusal.message);
}

static void request_event(const struct urs_event_config *event,
			  struct uregsample_config *request)
{
	static const u32 counters[] = {
		[PERF_TYPE_HARDWARE] = UREGSAMPLE_EVENT_HARDWARE,
		[PERF_TYPE_SOFTWARE] = UREGSAMPLE_EVENT_SOFTWARE,
		[PERF_TYPE_HW_CACHE] = UREGSAMPLE_EVENT_CACHE,
		[PERF_TYPE_RAW] = UREGSAMPLE_EVENT_RAW,
	};

	switch (event->kind) {
	case URS_EVENT_COUNTER:
		request->event = counters[event->counter.type];
		request->event_config = event->counter.config;
		request->precise = event->counter.precise;
		if (event->counter.user_only)
			request->flags |= UREGSAMPLE_CONFIG_USER_ONLY;
		break;
	case URS_EVENT_FUNCTION:
		request->event = UREGSAMPLE_EVENT_FUNCTION;
		request->event_config = event->function.offset;
		request->probe_path = (uintptr_t)event->function.path;
		break;
	case URS_EVENT_OFF_CPU:
		request->flags |= UREGSAMPLE_CONFIG_OFF_CPU;
		break;
	}
}

static u32 flags_for(const struct urs_source_config *config)
{
	return (config->user_only ? UREGSAMPLE_CONFIG_USER_ONLY : 0) |
	       (config->with_idle ? 0 : UREGSAMPLE_CONFIG_NO_IDLE) |
	       (config->from_exec ? UREGSAMPLE_CONFIG_ON_EXEC : 0) |
	       (config->cgroup ? UREGSAMPLE_CONFIG_CGROUP : 0) |
	       (config->no_deltas ? UREGSAMPLE_CONFIG_NO_DELTA : 0);
}

/* A value that does not fit stays too large, so that the module refuses it. */
static u32 saturated(u64 value)
{
	return urs_min(value, UINT32_MAX);
}

static u8 *make_cpu_mask(const struct urs_ids *cpus, u32 *size)
{
	u8 *mask;

	urs_vec_for_each(cpu, &cpus->list)
		*size = urs_max(*size, *cpu / 8 + 1);
	if (!*size)
		return NULL;
	mask = urs_alloc(*size, 1);
	urs_vec_for_each(cpu, &cpus->list)
		mask[*cpu / 8] |= 1 << (*cpu % 8);
	return mask;
}

static int configure(int fd, const struct urs_source_config *config)
{
	struct uregsample_config request = {
		.size = sizeof(request),
		.flags = flags_for(config),
		.period = config->period,
		.frequency = saturated(config->frequency),
		.min_block_ns = config->min_block,
		.wakeup_ms = config->max_wait / NSEC_PER_MSEC,
		.pids = (uintptr_t)config->pids.list.items,
		.pid_count = config->pids.list.count,
		.tids = (uintptr_t)config->tids.list.items,
		.tid_count = config->tids.list.count,
		.stack_size = saturated((config->stack_size + 7) & ~7ULL),
		.user_regs = config->user_regs,
		.interrupted_regs = config->interrupted_regs,
		.precise_regs = config->precise_regs,
		.ring_size =
			saturated(urs_power_of_two_from(config->buffer_size)),
		.max_rate = saturated(config->max_rate),
		.cpu_budget = (u32)(config->cpu_budget * 10 + 0.999),
	};
	urs_autofree u8 *cpu_mask =
		make_cpu_mask(&config->cpus, &request.cpu_mask_size);
	urs_autoclose int cgroup_fd = -1;

	if (config->events.count)
		request.event = UREGSAMPLE_EVENT_NONE;
	for (u32 i = 0; i < config->events.count; i++)
		request_event(&config->events.items[i], &request);
	if (config->cgroup) {
		int error = urs_host_open_cgroup(config->cgroup, &cgroup_fd);

		if (error)
			return error;
		request.cgroup_fd = cgroup_fd;
	}
	request.cpu_mask = (uintptr_t)cpu_mask;
	return ioctl(fd, UREGSAMPLE_IOC_CONFIGURE, &request) ?
		       explain_refusal(fd) :
		       0;
}

int urs_device_configure(const struct urs_source_config *config, int *fd,
			 struct uregsample_info *info)
{
	int error = open_device(fd);

	if (error)
		return error;
	*info = (struct uregsample_info){ .size = sizeof(*info) };
	error = configure(*fd, config);
	if (!error && ioctl(*fd, UREGSAMPLE_IOC_INFO, info))
		error = explain_refusal(*fd);
	if (error) {
		close(*fd);
		*fd = -1;
	}
	return error;
}

int urs_device_start(int fd)
{
	return ioctl(fd, UREGSAMPLE_IOC_START) ? explain_refusal(fd) : 0;
}
