/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SOURCE_EVENT_SPEC_H
#define URS_SOURCE_EVENT_SPEC_H

#include "model/info.h"

/* An event as perf's -e names it. */
struct urs_event_spec {
	u32 type; /* PERF_TYPE_* */
	u64 config;
	u8 precise;
	bool user_only;
};

/* "cycles", "page-faults:u", "L1-dcache-load-misses", "r01c2:pp". */
int urs_event_spec_parse(const char *text, struct urs_event_spec *spec);
/* Enumerates the generic hardware, software and cache events. */
bool urs_event_spec_generic(size_t index, struct urs_event_spec *spec);
/* Fills in the name, the kind and the unit. */
void urs_event_spec_describe(const struct urs_event_spec *spec,
			     struct urs_event_info *info);

#endif
