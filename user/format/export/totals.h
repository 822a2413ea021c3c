/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_FORMAT_EXPORT_TOTALS_H
#define URS_FORMAT_EXPORT_TOTALS_H

#include "profile/profile.h"

/* A profile's samples added up by event, thread and stack, for pprof and OTLP. */

/* An event whose weights are added up. */
struct urs_totals_event {
	const char *name; /* the profile's; any bytes */
	const char *type; /* "cpu", "off_cpu", "calls", or else @name */
	enum urs_unit unit;
	bool wall; /* one of the two parts of wall time */
	u64 samples;
	u64 weight;
};

struct urs_total_key {
	u32 event; /* an index into the events */
	u32 process; /* equal for the threads of one process and cgroup */
	u32 thread; /* see urs_totals_thread() */
	u32 stack;
	u32 end;
	u32 runnable;
};

struct urs_total {
	struct urs_total_key key;
	u64 samples; /* 0 for the weight of lost samples */
	u64 weight;
};

struct urs_totals {
	const struct urs_profile *profile;
	bool with_ids;
	URS_VEC(struct urs_totals_event) events; /* at least one */
	struct urs_table threads;
	/* Sorted by key, so one profile always gives the same order. */
	URS_VEC(struct urs_total) rows;
};

/* Without @with_ids, threads that differ only in pid and tid become one. */
void urs_totals_init(struct urs_totals *totals,
		     const struct urs_profile *profile, bool with_ids);
void urs_totals_free(struct urs_totals *totals);

static inline const struct urs_thread *
urs_totals_thread(const struct urs_totals *totals, const struct urs_total *row)
{
	return urs_table_get(&totals->threads, row->key.thread);
}

/* "nanoseconds", "bytes" or "count". */
const char *urs_totals_unit(const struct urs_totals_event *event);
/* The mean weight of a sample. */
u64 urs_totals_period(const struct urs_totals_event *event);
/* The event's type as servers accept it: "page_faults". The caller frees it. */
char *urs_totals_server_type(const struct urs_totals_event *event);
/* The profile's start in ns since the epoch, or 0 if it has no date. */
u64 urs_totals_time(const struct urs_totals *totals);
u64 urs_totals_duration(const struct urs_totals *totals);

/* Pyroscope refuses a whole profile for one label with more bytes. */
#define URS_SERVER_LABEL_MAX 2048

/* Consecutive rows that go to a server in one request. */
struct urs_totals_part {
	size_t first_row;
	u32 number; /* counts from 0 in each profile */
	size_t max_rows;
	u64 max_size; /* before compression; the last row may cross it */

	/* Set by the encoder, which takes at least one row. */
	size_t nr_rows;
	u64 size;
};

/* Whether the next row exists, is of the same event, and is within limits. */
bool urs_totals_part_has_room(const struct urs_totals *totals,
			      const struct urs_totals_part *part);
/* As urs_totals_time(), but different for each part. */
u64 urs_totals_part_time(const struct urs_totals *totals,
			 const struct urs_totals_part *part);

#endif
