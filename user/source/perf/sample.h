/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SOURCE_PERF_SAMPLE_H
#define URS_SOURCE_PERF_SAMPLE_H

#include "base/cursor.h"
#include "model/record.h"
#include "source/perf/layout.h"

/* Parses the body of a PERF_RECORD_SAMPLE. Returns 0 or -EBADMSG. */
int urs_perf_parse_sample(const struct urs_perf_layout *layout, u16 misc,
			  struct urs_cursor *body, struct urs_record *record);

#endif
