// SPDX-License-Identifier: GPL-2.0
#include <linux/perf_event.h>
#include <linux/security.h>

#include "control/params.h"
#include "control/request.h"
#include "heap/heap.h"

static bool event_config_is_valid(u32 event, u64 event_config)
{
	switch (event) {
	case UREGSAMPLE_EVENT_HARDWARE:
		return event_config < PERF_COUNT_HW_MAX;
	case UREGSAMPLE_EVENT_SOFTWARE:
		return event_config < PERF_COUNT_SW_DUMMY;
	case UREGSAMPLE_EVENT_CACHE:
		return event_config < BIT(24);
	case UREGSAMPLE_EVENT_RAW:
	case UREGSAMPLE_EVENT_FUNCTION:
	case UREGSAMPLE_EVENT_TRACEPOINT:
	case UREGSAMPLE_EVENT_PMU:
		return true;
	case UREGSAMPLE_EVENT_HEAP:
		return event_config <= UREGSAMPLE_MAX_BLOCKS;
	default:
		return !event_config;
	}
}

static bool event_is_hardware(const struct uregsample_config *config)
{
	return config->event == UREGSAMPLE_EVENT_PMU ||
	       (config->event != UREGSAMPLE_EVENT_SOFTWARE &&
		config->event < UREGSAMPLE_EVENT_FUNCTION);
}

static int resolve_kind(const struct urs_request *request)
{
	const struct uregsample_config *config = request->config;
	u32 event = config->event;

	if (event > UREGSAMPLE_EVENT_HEAP)
		return invalid(request, "event: unknown kind %u", event);
	if (event == UREGSAMPLE_EVENT_NONE &&
	    !(config->flags & UREGSAMPLE_CONFIG_OFF_CPU))
		return invalid(request, "event: NONE needs the flag OFF_CPU");
	if (!event_config_is_valid(event, config->event_config))
		return invalid(request,
			       "event_config: %#llx is no event of kind %u",
			       config->event_config, event);
	if ((event == UREGSAMPLE_EVENT_FUNCTION) != !!config->probe_path)
		return invalid(
			request,
			"probe_path: goes with the event FUNCTION, and only with it");
	if (config->precise > 3)
		return invalid(request, "precise: %u is above 3",
			       config->precise);
	if (config->precise && !event_is_hardware(config))
		return invalid(request, "precise: needs a hardware event");
	if (event == UREGSAMPLE_EVENT_FUNCTION &&
	    (config->flags & UREGSAMPLE_CONFIG_KERNEL_ONLY))
		return invalid(
			request,
			"flags: KERNEL_ONLY excludes every call of a FUNCTION");
	/* Which tracepoints fire, and when, tells of the kernel's state. */
	if (event == UREGSAMPLE_EVENT_TRACEPOINT &&
	    security_locked_down(LOCKDOWN_TRACEFS))
		return urs_refuse(request->error, -EPERM,
				  "event: lockdown forbids tracepoints");
	request->info->event = event;
	request->info->event_config = config->event_config;
	request->info->precise = config->precise;
	return 0;
}

static int resolve_pmu(const struct urs_request *request)
{
	const struct uregsample_config *config = request->config;
	u32 type = config->pmu_type;

	if (config->event != UREGSAMPLE_EVENT_PMU) {
		if (type || config->event_config1 || config->event_config2)
			return invalid(
				request,
				"pmu_type: it, event_config1 and event_config2 need the event PMU");
		return 0;
	}
	/* The fixed types are breakpoints, or have an event kind of their own. */
	if ((type < PERF_TYPE_MAX && type != PERF_TYPE_RAW) || type > INT_MAX)
		return invalid(request,
			       "pmu_type: %u is not the type of a hardware PMU",
			       type);
	request->info->pmu_type = type;
	request->info->event_config1 = config->event_config1;
	request->info->event_config2 = config->event_config2;
	return 0;
}

/* The default event may turn out to be a clock. */
static bool event_may_be_clock(const struct uregsample_config *config)
{
	return config->event == UREGSAMPLE_EVENT_DEFAULT ||
	       (config->event == UREGSAMPLE_EVENT_SOFTWARE &&
		config->event_config <= PERF_COUNT_SW_TASK_CLOCK);
}

static int resolve_period(const struct urs_request *request)
{
	const struct uregsample_config *config = request->config;
	struct uregsample_info *info = request->info;
	u32 shortest = NSEC_PER_SEC / info->max_frequency;

	if (config->period && config->frequency)
		return invalid(request,
			       "period: give it or frequency, not both");
	if (config->period > S64_MAX)
		return invalid(request, "period: too large");
	if (config->period && config->period < shortest &&
	    event_may_be_clock(config))
		return invalid(
			request,
			"period: %llu is below %u, the least for a clock or the default event",
			config->period, shortest);
	/* Intel's driver would trace every branch, and never call our handler. */
	if (config->period == 1 && event_is_hardware(config))
		return invalid(request,
			       "period: a hardware event needs 2 or more");
	if (config->event == UREGSAMPLE_EVENT_NONE)
		return 0;
	if (config->event == UREGSAMPLE_EVENT_FUNCTION ||
	    config->event == UREGSAMPLE_EVENT_TRACEPOINT) {
		if (config->frequency)
			return invalid(
				request,
				"frequency: a function or a tracepoint takes a period");
		info->period = config->period ?: 1;
		return 0;
	}
	info->period = config->period;
	if (info->period)
		return 0;
	info->frequency = config->frequency ?: READ_ONCE(urs_params.frequency);
	if (!info->frequency || info->frequency > info->max_frequency)
		return invalid(
			request,
			"frequency: %u is not from 1 to %u, the module's max_frequency",
			info->frequency, info->max_frequency);
	return 0;
}

static int resolve_heap(const struct urs_request *request)
{
	const struct uregsample_config *config = request->config;
	struct uregsample_info *info = request->info;

	/* Any thread may free a block, and every allocation costs a trap. */
	if (!config->pid_count || config->tid_count)
		return invalid(request, "pids: HEAP needs them, and no tids");
	if (config->flags & UREGSAMPLE_CONFIG_KERNEL_ONLY)
		return invalid(request,
			       "flags: KERNEL_ONLY excludes every allocation");
	if (config->frequency)
		return invalid(request, "frequency: HEAP takes a period");
	if (config->period > URS_HEAP_MAX_PERIOD)
		return invalid(request, "period: more than 4 GiB");
	info->period = config->period ?: URS_HEAP_DEFAULT_PERIOD;
	info->event_config = config->event_config ?: URS_HEAP_DEFAULT_BLOCKS;
	return 0;
}

int urs_resolve_event(const struct urs_request *request)
{
	int err = resolve_kind(request);

	if (!err)
		err = resolve_pmu(request);
	if (request->config->event == UREGSAMPLE_EVENT_HEAP)
		return err ?: resolve_heap(request);
	return err ?: resolve_period(request);
}

/* For tracepoints and the scheduler's events, perf makes up a frame. */
bool urs_event_has_frame(const struct uregsample_config *config)
{
	if (config->event != UREGSAMPLE_EVENT_SOFTWARE)
		return config->event != UREGSAMPLE_EVENT_NONE &&
		       config->event != UREGSAMPLE_EVENT_TRACEPOINT;
	return config->event_config != PERF_COUNT_SW_CONTEXT_SWITCHES &&
	       config->event_config != PERF_COUNT_SW_CPU_MIGRATIONS;
}
