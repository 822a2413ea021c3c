/* SPDX-License-Identifier: GPL-2.0 */
/* What the module asks of perf for a session's event, and what it accepts. */
#ifndef URS_COUNTER_ATTR_H
#define URS_COUNTER_ATTR_H

#include <linux/perf_event.h>

#include <uregsample.h>

/* Whether the event is the kernel's own, and not one of a PMU. */
static inline bool urs_counter_is_software(const struct uregsample_info *info)
{
	return info->event == UREGSAMPLE_EVENT_SOFTWARE ||
	       info->event == UREGSAMPLE_EVENT_TRACEPOINT;
}

/* Whether the event disturbs a CPU even while no target runs there. */
bool urs_counter_interrupts(const struct uregsample_info *info);

/* Describes the event of @info, disabled. */
int urs_counter_fill_attr(struct perf_event_attr *attr,
			  const struct uregsample_info *info,
			  struct uregsample_error *error);

/* Drops a wish from @attr that some PMUs refuse. False if none is left. */
bool urs_counter_relax_attr(struct perf_event_attr *attr);

/* Whether the hardware @event, made for @cpu, will interrupt that CPU. */
bool urs_counter_can_sample(const struct perf_event *event, unsigned int cpu);

/* Turns perf's @err for the event of @info into the device's, with a message. */
int urs_counter_explain(const struct uregsample_info *info, int err,
			struct uregsample_error *error);

#endif /* URS_COUNTER_ATTR_H */
