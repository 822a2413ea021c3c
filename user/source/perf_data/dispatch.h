/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SOURCE_PERF_DATA_DISPATCH_H
#define URS_SOURCE_PERF_DATA_DISPATCH_H

#include "source/perf_data/deferred.h"
#include "source/perf_data/header.h"
#include "source/tracking/change_queue.h"

/* perf stamps the totals of short waits, which have no time, from here on. */
#define URS_PERF_OFF_CPU_TOTALS (~0ULL << 32)

enum urs_perf_warning {
	URS_PERF_WARN_MALFORMED,
	URS_PERF_WARN_UNKNOWN_ID,
	URS_PERF_WARN_LATE_EVENT,
	URS_PERF_WARN_LATE_CHANGE,
	URS_PERF_WARN_TRACE,
	URS_PERF_WARN_MAP_TIMEOUT,
	URS_PERF_WARN_WAIT_TOTALS,
	URS_PERF_WARN_BPF_NAMES,
};

struct urs_perf_range {
	u64 start;
	u64 end;
};

/*
 * Takes a file's records in order, and turns them into changes and into entries
 * of the queue. Start with all zeroes but for @name and @header.
 */
struct urs_perf_dispatcher {
	const char *name;
	struct urs_perf_header *header;
	bool opened; /* others now read the source's info, so it must not change */

	struct urs_perf_queue queue;
	struct urs_change_queue changes;
	struct urs_perf_deferred deferred;
	u64 newest; /* time */
	u64 forced_until; /* samples up to this time left the queue early */

	struct urs_map counter_values; /* the last of each counter */
	u64 lost_in_rings;
	u64 lost_in_totals;
	bool has_deferred;
	bool has_waits;
	struct urs_map pid_of_tid; /* only if @has_waits */
	URS_VEC(struct urs_perf_range) bpf_programs;

	u32 warned; /* a bit for each warning */
	struct urs_map unknown_types;
};

/* Handles one of the records that perf adds to the kernel's. */
int urs_perf_dispatch_user(struct urs_perf_dispatcher *dispatcher,
			   const struct perf_event_header *record);
/* Handles a record of the kernel. The header must have an event by now. */
void urs_perf_dispatch(struct urs_perf_dispatcher *dispatcher,
		       const struct perf_event_header *record,
		       struct urs_perf_position position);
/* There are no more records: makes all entries ready. */
void urs_perf_dispatch_end(struct urs_perf_dispatcher *dispatcher,
			   struct urs_perf_position position);
void urs_perf_dispatcher_free(struct urs_perf_dispatcher *dispatcher);

/* Prints each warning once. For any thread. */
void urs_perf_warn(struct urs_perf_dispatcher *dispatcher,
		   enum urs_perf_warning warning);

#endif
