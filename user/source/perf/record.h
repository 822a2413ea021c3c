/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SOURCE_PERF_RECORD_H
#define URS_SOURCE_PERF_RECORD_H

#include <linux/perf_event.h>

#include "model/record.h"

/*
 * The records of perf_event_open(2), from a ring or from a file. They are
 * not trusted, but the caller has checked that header->size bytes are there,
 * and that they are aligned to 8.
 */

/* The pid in the mappings of the kernel, which perf adds to a file. */
#define URS_PERF_KERNEL_PID UINT32_MAX

/* Linux 6.0; newer than the oldest headers that we build with. */
#define URS_PERF_FORMAT_LOST (1U << 4)

/* What decides the layout of an event's records. */
struct urs_perf_layout {
	struct perf_event_attr attr;
	enum urs_machine machine;
	u32 event; /* index in the source's events */
};

/* 0 if the records carry no time. */
u64 urs_perf_record_time(const struct urs_perf_layout *layout,
			 const struct perf_event_header *header);
/* Which event wrote it; 0 if the records do not say. */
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
