// SPDX-License-Identifier: GPL-2.0
#include "source/config.h"

#include <errno.h>
#include <linux/perf_event.h>

#include "base/error.h"

int urs_source_kind_parse(const char *text, enum urs_source_kind *kind)
{
	if (!strcmp(text, "auto"))
		*kind = URS_SOURCE_AUTO;
	else if (!strcmp(text, "device"))
		*kind = URS_SOURCE_DEVICE;
	else if (!strcmp(text, "perf"))
		*kind = URS_SOURCE_PERF;
	else
		return urs_fail(-EINVAL, "'%s' is not device, perf or auto",
				text);
	return 0;
}

const char *
urs_source_config_needs_module(const struct urs_source_config *config)
{
	if (urs_event_list_find(&config->events, URS_EVENT_OFF_CPU))
		return "off-CPU time";
	if (urs_event_list_find(&config->events, URS_EVENT_FUNCTION))
		return "sampling a function's entries";
	if (urs_event_list_find(&config->events, URS_EVENT_HEAP))
		return "sampling allocations";
	if (config->precise_regs)
		return "sampling precise registers";
	if (config->stack_size > 64 * KIB)
		return "a stack size over 64 KiB";
	if (config->max_rate || config->cpu_budget > 0)
		return "a rate cap or CPU budget";
	if (config->cgroup &&
	    (urs_source_config_has_tasks(config) || config->has_uid))
		return "sampling processes within a cgroup";
	return NULL;
}

struct urs_event_rate
urs_source_config_rate(const struct urs_source_config *config,
		       const struct urs_event_config *event)
{
	const struct urs_event_spec *spec = &event->counter;

	if (event->kind == URS_EVENT_OFF_CPU)
		return (struct urs_event_rate){};
	if (event->kind == URS_EVENT_HEAP)
		return (struct urs_event_rate){ .period = config->period };
	if (event->kind == URS_EVENT_COUNTER &&
	    (spec->frequency || spec->period))
		return (struct urs_event_rate){ spec->frequency, spec->period };
	if (event->kind == URS_EVENT_FUNCTION ||
	    spec->type == PERF_TYPE_TRACEPOINT)
		return (struct urs_event_rate){ .period = config->period ?: 1 };
	return (struct urs_event_rate){ config->frequency, config->period };
}
