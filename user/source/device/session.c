// SPDX-License-Identifier: GPL-2.0
#include "source/device/session.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/file.h"
#include "source/device/record.h"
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
			": permission denied: run as root, or with CAP_PERFMON and read and write access to the device");
	return urs_fail_errno(UREGSAMPLE_DEVICE);
}

int urs_device_explain_refusal(int fd)
{
	struct uregsample_error refusal = { .size = sizeof(refusal) };
	int error = urs_fail_errno(UREGSAMPLE_DEVICE);

	if (ioctl(fd, UREGSAMPLE_IOC_ERROR, &refusal) || !refusal.message[0])
		return error;
	return urs_fail(error, UREGSAMPLE_DEVICE ": %.*s",
			(int)sizeof(refusal.message), refusal.message);
}

static int read_info(int fd, struct uregsample_info *info)
{
	*info = (struct uregsample_info){ .size = sizeof(*info) };
	if (ioctl(fd, UREGSAMPLE_IOC_INFO, info))
		return urs_fail_errno(UREGSAMPLE_DEVICE);
	return urs_device_check_abi(info);
}

int urs_device_probe(struct uregsample_info *info)
{
	urs_autoclose int fd = -1;

	return open_device(&fd) ?: read_info(fd, info);
}

/* A value that does not fit stays too large, so that the module refuses it. */
static u32 saturated(u64 value)
{
	return urs_min(value, UINT32_MAX);
}

static void request_counter(const struct urs_event_spec *spec,
			    struct uregsample_config *request)
{
	static const u32 generic[] = {
		[PERF_TYPE_HARDWARE] = UREGSAMPLE_EVENT_HARDWARE,
		[PERF_TYPE_SOFTWARE] = UREGSAMPLE_EVENT_SOFTWARE,
		[PERF_TYPE_TRACEPOINT] = UREGSAMPLE_EVENT_TRACEPOINT,
		[PERF_TYPE_HW_CACHE] = UREGSAMPLE_EVENT_CACHE,
		[PERF_TYPE_RAW] = UREGSAMPLE_EVENT_RAW,
	};

	if (spec->type < ARRAY_SIZE(generic) && !spec->config1 &&
	    !spec->config2) {
		request->event = generic[spec->type];
	} else {
		request->event = UREGSAMPLE_EVENT_PMU;
		request->pmu_type = spec->type;
		request->event_config1 = spec->config1;
		request->event_config2 = spec->config2;
	}
	request->event_config = spec->config;
	request->precise = spec->precise;
	request->flags |=
		(spec->user_only ? UREGSAMPLE_CONFIG_USER_ONLY : 0) |
		(spec->kernel_only ? UREGSAMPLE_CONFIG_KERNEL_ONLY : 0);
}

static void request_events(const struct urs_source_config *config,
			   const struct uregsample_info *module,
			   struct uregsample_config *request)
{
	struct urs_event_rate rate = { config->frequency, config->period };

	if (config->events.count) {
		request->event = UREGSAMPLE_EVENT_NONE;
		rate = urs_source_config_rate(config, &config->events.items[0]);
	}
	for (u32 i = 0; i < config->events.count; i++) {
		const struct urs_event_config *event = &config->events.items[i];

		switch (event->kind) {
		case URS_EVENT_COUNTER:
			request_counter(&event->counter, request);
			break;
		case URS_EVENT_FUNCTION:
			request->event = UREGSAMPLE_EVENT_FUNCTION;
			request->event_config = event->function.offset;
			request->probe_path = (uintptr_t)event->function.path;
			break;
		case URS_EVENT_HEAP:
			request->event = UREGSAMPLE_EVENT_HEAP;
			break;
		case URS_EVENT_OFF_CPU:
			request->flags |= UREGSAMPLE_CONFIG_OFF_CPU;
			if (config->wakers)
				request->flags |= UREGSAMPLE_CONFIG_WAKERS;
			request->min_block_ns = config->min_block;
			break;
		}
	}
	request->period = rate.period;
	request->frequency = rate.frequency == URS_FREQUENCY_MAX ?
				     module->max_frequency :
				     saturated(rate.frequency);
	if (rate.period > 1 &&
	    (module->features & UREGSAMPLE_FEATURE_RANDOM_GAPS))
		request->flags |= UREGSAMPLE_CONFIG_RANDOM_GAPS;
}

static u32 flags_for(const struct urs_source_config *config,
		     const struct uregsample_info *module)
{
	u32 flags = (config->user_only ? UREGSAMPLE_CONFIG_USER_ONLY : 0) |
		    (config->with_idle ? 0 : UREGSAMPLE_CONFIG_NO_IDLE) |
		    (config->cgroup ? UREGSAMPLE_CONFIG_CGROUP : 0) |
		    (config->has_uid ? UREGSAMPLE_CONFIG_UID : 0) |
		    (config->no_deltas ? UREGSAMPLE_CONFIG_NO_DELTA : 0);

	if (module->features & UREGSAMPLE_FEATURE_UNBIASED)
		flags |= UREGSAMPLE_CONFIG_UNBIASED;
	/* In a capture, a record's CPU has to tell its ring. */
	if (!config->buffer_size && !config->capture &&
	    (module->features & UREGSAMPLE_FEATURE_SHARE_RINGS))
		flags |= UREGSAMPLE_CONFIG_SHARE_RINGS;
	if (config->from_exec && !config->delay)
		flags |= UREGSAMPLE_CONFIG_ON_EXEC;
	if (!config->pids.list.count)
		return flags;
	if (config->no_inherit)
		return flags | UREGSAMPLE_CONFIG_NO_INHERIT;
	if (config->from_exec ||
	    !(module->features & UREGSAMPLE_FEATURE_TARGET_FLAGS))
		return flags;
	return flags | UREGSAMPLE_CONFIG_DESCENDANTS;
}

/* After an upgrade, the module that is loaded may still be the old one. */
static int check_features(const struct uregsample_config *request, u64 features)
{
	const struct {
		bool wanted;
		u64 feature;
		const char *name;
	} needs[] = {
		{ request->event == UREGSAMPLE_EVENT_FUNCTION,
		  UREGSAMPLE_FEATURE_FUNCTION, "function entries" },
		{ request->event == UREGSAMPLE_EVENT_HEAP,
		  UREGSAMPLE_FEATURE_HEAP, "allocations" },
		{ request->event == UREGSAMPLE_EVENT_TRACEPOINT,
		  UREGSAMPLE_FEATURE_TRACEPOINT, "tracepoints" },
		{ request->event == UREGSAMPLE_EVENT_PMU,
		  UREGSAMPLE_FEATURE_PMU, "a PMU's named events" },
		{ request->flags & UREGSAMPLE_CONFIG_OFF_CPU,
		  UREGSAMPLE_FEATURE_OFF_CPU, "waits" },
		{ request->flags & UREGSAMPLE_CONFIG_WAKERS,
		  UREGSAMPLE_FEATURE_WAKERS, "wakers" },
		{ request->flags & UREGSAMPLE_CONFIG_CGROUP,
		  UREGSAMPLE_FEATURE_CGROUP, "by cgroup" },
		{ request->flags & UREGSAMPLE_CONFIG_KERNEL_ONLY,
		  UREGSAMPLE_FEATURE_KERNEL_ONLY, "the kernel alone" },
		{ request->flags & (UREGSAMPLE_CONFIG_UID |
				    UREGSAMPLE_CONFIG_NO_INHERIT),
		  UREGSAMPLE_FEATURE_TARGET_FLAGS,
		  "by user or without children" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(needs); i++)
		if (needs[i].wanted && !(features & needs[i].feature))
			return urs_fail(
				-EOPNOTSUPP,
				"the module that is loaded cannot sample %s on this kernel: if it is older than this program, run 'rmmod uregsample; modprobe uregsample'",
				needs[i].name);
	return 0;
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

static int send_request(int fd, struct uregsample_config *request)
{
	if (!ioctl(fd, UREGSAMPLE_IOC_CONFIGURE, request))
		return 0;
	if (errno != EPERM || !request->stack_op_count)
		return urs_device_explain_refusal(fd);
	/* stack_ops needs CAP_SYS_PTRACE. Stacks that are cut without it say so. */
	request->stack_ops = 0;
	request->stack_op_count = 0;
	return ioctl(fd, UREGSAMPLE_IOC_CONFIGURE, request) ?
		       urs_device_explain_refusal(fd) :
		       0;
}

static int configure(int fd, const struct urs_source_config *config,
		     const struct uregsample_info *module)
{
	struct uregsample_config request = {
		.size = sizeof(request),
		.flags = flags_for(config, module),
		.uid = config->uid,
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
	int error;

	request_events(config, module, &request);
	error = check_features(&request, module->features);
	if (!error && config->cgroup) {
		error = urs_host_open_cgroup(config->cgroup, &cgroup_fd);
		request.cgroup_fd = cgroup_fd;
	}
	if (error)
		return error;
	request.cpu_mask = (uintptr_t)cpu_mask;
	if (module->features & UREGSAMPLE_FEATURE_STACK_OPS) {
		request.stack_ops = (uintptr_t)config->stack_ops;
		request.stack_op_count = config->stack_op_count;
	}
	return send_request(fd, &request);
}

int urs_device_configure(const struct urs_source_config *config, int *fd,
			 struct uregsample_info *info)
{
	int error = open_device(fd);

	if (error)
		return error;
	error = read_info(*fd, info);
	error = error ?: configure(*fd, config, info);
	error = error ?: read_info(*fd, info);
	if (error) {
		close(*fd);
		*fd = -1;
	}
	return error;
}

int urs_device_start(int fd)
{
	return ioctl(fd, UREGSAMPLE_IOC_START) ?
		       urs_device_explain_refusal(fd) :
		       0;
}
