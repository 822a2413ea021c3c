/* SPDX-License-Identifier: GPL-2.0 */
/* Tracepoints and probes, through the guest's tracefs. */
#ifndef SELFTESTS_TRACING_H
#define SELFTESTS_TRACING_H

#include <stdbool.h>
#include <stdint.h>

#define TRACING "/sys/kernel/tracing/"

/* Designated initializers for a session on a tracepoint. */
#define TRACEPOINT(id)                                              \
	.event = UREGSAMPLE_EVENT_TRACEPOINT, .event_config = (id), \
	.cpu_budget = 1000

/* The id of "system/name", or 0 if this kernel has no such tracepoint. */
uint64_t tracepoint_id(const char *name);

/* Adds or removes a probe: appends a line to the file TRACING @list. */
bool probe_command(const char *list, const char *line);

#endif /* SELFTESTS_TRACING_H */
