/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SOURCE_PERF_SOURCE_H
#define URS_SOURCE_PERF_SOURCE_H

#include "source/source.h"

/* Live samples through perf_event_open(2), where the module is not loaded. */
int urs_perf_source_open(const struct urs_source_config *config,
			 struct urs_source **source);

#endif
