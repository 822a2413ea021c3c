/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SOURCE_EVENTS_PMU_H
#define URS_SOURCE_EVENTS_PMU_H

#include "base/types.h"

/* The PMUs and their events, as /sys/bus/event_source/devices lists them. */

struct urs_pmu_event {
	u32 type;
	u64 config[3]; /* perf's config, config1 and config2 */
};

bool urs_pmu_exists(const char *pmu);
int urs_pmu_type(const char *pmu, u32 *type);
/* Applies "FIELD=VALUE", "FIELD" or the name of one of the PMU's events. */
int urs_pmu_apply_term(const char *pmu, const char *term,
		       struct urs_pmu_event *event);
/* Finds the only PMU that has an event @name. The caller frees *@pmu. */
int urs_pmu_of_event(const char *name, char **pmu);

typedef void urs_pmu_visitor(void *context, const char *name);
/* Calls @visit with "PMU/EVENT/" for each named event, in sorted order. */
void urs_pmu_visit_events(urs_pmu_visitor *visit, void *context);

#endif
