// SPDX-License-Identifier: GPL-2.0
#include "source/config.h"

#include <errno.h>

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
	if (config->precise_regs)
		return "sampling precise registers";
	if (config->stack_size > 64 * KIB)
		return "a stack size over 64 KiB";
	if (config->max_rate || config->cpu_budget > 0)
		return "a rate cap or CPU budget";
	if (config->cgroup && urs_source_config_has_tasks(config))
		return "sampling processes within a cgroup";
	return NULL;
}

int urs_event_list_add(struct urs_event_list *events,
		       const struct urs_event_config *event)
{
	if (events->count == URS_LIVE_EVENTS_MAX)
		return urs_fail(-EINVAL, "more than %d events",
				URS_LIVE_EVENTS_MAX);
	events->items[events->count++] = *event;
	return 0;
}

int urs_event_list_parse(const char *text, struct urs_event_list *events)
{
	struct urs_event_config event = { URS_EVENT_COUNTER };
	int error = urs_event_spec_parse(text, &event.counter);

	return error ?: urs_event_list_add(events, &event);
}

const struct urs_event_config *
urs_event_list_find(const struct urs_event_list *events,
		    enum urs_event_kind kind)
{
	for (u32 i = 0; i < events->count; i++)
		if (events->items[i].kind == kind)
			return &events->items[i];
	return NULL;
}
