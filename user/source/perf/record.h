/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SOURCE_PERF_RECORD_H
#define URS_SOURCE_PERF_RECORD_H

#include "model/record.h"
#include "source/perf/layout.h"

/*
 * The records of perf_event_open(2), from a ring or from a file. They are
 * not trusted, but the caller has checked that header->size bytes are there,
 * and that they are aligned to 8.
 */

/* The pid of the mmap records that perf writes for the kernel's own code. */
#define URS_PERF_KERNEL_PID UINT32_MAX

/* The record's time, or 0 if the event's records carry none. */
u64 urs_perf_record_time(const struct urs_perf_layout *layout,
			 const struct perf_event_header *header);
/* The id of the event that wrote the record, or 0 if it carries none. */
u64 urs_perf_record_id(const struct urs_perf_layout *layout,
		       const struct perf_event_header *header);

/* These return 1, 0 for a record of another kind, or -EBADMSG. */
int urs_perf_parse_record(const struct urs_perf_layout *layout,
			  const struct perf_event_header *header,
			  struct urs_record *record);
int urs_perf_parse_change(const struct urs_perf_layout *layout,
			  const struct perf_event_header *header,
			  struct urs_change *change);

/* Whether the kernel's name for a mapping says that no file is behind it. */
bool urs_perf_is_anonymous(const char *name);

#endif
