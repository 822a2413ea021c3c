/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SOURCE_EVENTS_SPEC_H
#define URS_SOURCE_EVENTS_SPEC_H

#include "model/info.h"

/* An event as perf's -e names it. */
struct urs_event_spec {
	u32 type; /* PERF_TYPE_*, or the type of a PMU in sysfs */
	u64 config;
	u64 config1;
	u64 config2;
	/* From the terms period= and freq=, which override -c and -F. */
	u64 period;
	u64 frequency;
	u8 precise;
	bool user_only;
	bool kernel_only;
	/* Of a tracepoint or a PMU's event, without modifiers; else "". */
	char name[URS_EVENT_NAME_SIZE];
};

/*
 * Parses one event: "cycles", "page-faults:u", "L1-dcache-load-misses",
 * "r01c2:pp", "faults/period=10/", "sched:sched_switch", "cpu/mem-loads/pp" or
 * "cpu/event=0x3c,umask=1/".
 */
int urs_event_spec_parse(const char *text, struct urs_event_spec *spec);
/* Enumerates the generic hardware, software and cache events. */
bool urs_event_spec_generic(size_t index, struct urs_event_spec *spec);
/* Fills in the name, the kind and the unit. */
void urs_event_spec_describe(const struct urs_event_spec *spec,
			     struct urs_event_info *info);

#endif
