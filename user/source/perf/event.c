// SPDX-License-Identifier: GPL-2.0
#include "source/perf/event.h"

#include <errno.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/file.h"
#include "source/host.h"

#define STACK_SIZE_MAX 65528
#define RING_SIZE_MAX (16 * MIB)
/* A ring holds the samples of at least this many milliseconds. */
#define RING_MS 250
/* The kernel lengthens a shorter clock period, but reports the one we gave. */
#define CLOCK_PERIOD_MIN 10000

static int choose_rate(struct urs_event_rate rate, struct urs_event_info *info)
{
	u64 most = urs_read_number(
		"/proc/sys/kernel/perf_event_max_sample_rate", INT32_MAX);

	if (rate.frequency == URS_FREQUENCY_MAX)
		rate.frequency = most;
	if (rate.frequency > most)
		return urs_fail(
			-EINVAL,
			"a frequency of %llu is above kernel.perf_event_max_sample_rate, %llu: -F max takes that",
			rate.frequency, most);
	if (info->unit == URS_UNIT_CPU_NS && rate.period &&
	    rate.period < CLOCK_PERIOD_MIN)
		return urs_fail(
			-EINVAL,
			"a period of %llu is below %d ns, the least for %s",
			rate.period, CLOCK_PERIOD_MIN, info->name);
	info->period = rate.period;
	info->frequency = rate.period	 ? 0 :
			  rate.frequency ?:
					   urs_min(URS_DEFAULT_FREQUENCY, most);
	return 0;
}

static void fill_attr(const struct urs_source_config *config,
		      const struct urs_event_spec *event,
		      const struct urs_event_info *info,
		      struct perf_event_attr *attr)
{
	u64 regs = urs_machines[URS_MACHINE_NATIVE].general_regs;
	u64 stack_size = config->stack_size ?: STACK_SIZE_MAX;

	*attr = (struct perf_event_attr){
		.type = event->type,
		.config = event->config,
		.config1 = event->config1,
		.config2 = event->config2,
		.precise_ip = event->precise,
		.freq = !info->period,
		.sample_period = info->period ?: info->frequency,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID |
			       PERF_SAMPLE_TIME | PERF_SAMPLE_CPU |
			       PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER |
			       PERF_SAMPLE_STACK_USER,
		.sample_regs_user = config->user_regs ?: regs,
		.sample_regs_intr = config->interrupted_regs,
		.sample_stack_user = urs_min(stack_size, STACK_SIZE_MAX) &
				     ~7ULL,
		.read_format = URS_PERF_FORMAT_LOST,
		.sample_id_all = 1,
		.disabled = 1,
		.enable_on_exec = config->from_exec && !config->delay,
		.exclude_user = event->kernel_only,
		.exclude_kernel = config->user_only || event->user_only,
		.exclude_callchain_user = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};
	/*
	 * With PERF_SAMPLE_PERIOD, a software event or a tracepoint ignores a fixed
	 * period. Without it, one that counts a quantity overflows for each unit.
	 */
	if (attr->freq || info->period == 1)
		attr->sample_type |= PERF_SAMPLE_PERIOD;
	attr->exclude_callchain_kernel = attr->exclude_kernel;
	if (config->interrupted_regs)
		attr->sample_type |= PERF_SAMPLE_REGS_INTR;
	if (config->with_cgroup_ids && urs_host_perf_has_cgroup2())
		attr->sample_type |= PERF_SAMPLE_CGROUP;
	/* Many PMUs refuse to leave anything out, so copy.c filters as well. */
	attr->exclude_idle = !config->with_idle &&
			     event->type == PERF_TYPE_SOFTWARE;
}

static u64 ring_size_for(const struct urs_source_config *config,
			 const struct perf_event_attr *attr)
{
	u64 rate = attr->freq ? attr->sample_freq : URS_DEFAULT_FREQUENCY;
	u64 ms = urs_max(RING_MS, 2 * config->max_wait / NSEC_PER_MSEC);
	u64 wanted = config->buffer_size;

	if (!wanted)
		wanted = urs_min(RING_SIZE_MAX,
				 rate * (attr->sample_stack_user + KIB) * ms /
					 1000);
	return urs_power_of_two_from(wanted);
}

/* Drops a feature that may have caused @error. Returns whether it did. */
static bool relax_attr(struct perf_event_attr *attr, int error)
{
	if (error == -EINVAL && attr->read_format) {
		attr->read_format = 0;
		return true;
	}
	if (error != -EACCES || attr->exclude_kernel || attr->exclude_user)
		return false;
	/* All that perf_event_paranoid 2 allows. */
	attr->exclude_kernel = 1;
	attr->exclude_callchain_kernel = 1;
	return true;
}

int urs_perf_event_create(const struct urs_source_config *config,
			  const struct urs_event_config *counter,
			  const struct urs_perf_scope *scope, int epoll_fd,
			  struct urs_event_info *info,
			  struct urs_perf_event *event)
{
	struct perf_event_attr *attr = &event->layout.attr;
	int error = choose_rate(urs_source_config_rate(config, counter), info);

	if (error)
		return error;
	event->layout.machine = URS_MACHINE_NATIVE;
	fill_attr(config, &counter->counter, info, attr);
	do {
		error = urs_perf_rings_open(attr, scope,
					    ring_size_for(config, attr),
					    epoll_fd, &event->rings);
	} while (relax_attr(attr, error));
	return error ? urs_fail(error, "%s: %s", info->name, urs_error_text()) :
		       0;
}
