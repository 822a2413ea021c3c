/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SOURCE_PERF_SAMPLE_H
#define URS_SOURCE_PERF_SAMPLE_H

#include "base/cursor.h"
#include "model/record.h"
#include "source/perf/layout.h"

/* The fields of a sample that struct urs_sample has no member for. */
struct urs_perf_extras {
	const u64 *ip; /* NULL if the event's samples have none */
	/* Of the PERF_RECORD_CALLCHAIN_DEFERRED with the user chain, or 0. */
	u64 cookie;
	/* PERF_SAMPLE_READ. Each is a value and an id, if the format has ids. */
	u64 nr_counters;
	const u64 *counter_values;
	const u64 *counter_ids;
	size_t counter_stride; /* in words */
	struct urs_cursor raw;
	u64 nr_branches;
	const struct perf_branch_entry *branches;
};

/* Parses a PERF_RECORD_SAMPLE, but for its time. Returns 0 or -EBADMSG. */
int urs_perf_parse_sample(const struct urs_perf_layout *layout,
			  const struct perf_event_header *header,
			  struct urs_record *record,
			  struct urs_perf_extras *extras);

/* Splits a count and that many addresses into the chains of @sample. */
void urs_perf_parse_chain(struct urs_cursor *cursor, struct urs_sample *sample,
			  struct urs_perf_extras *extras);

#endif
