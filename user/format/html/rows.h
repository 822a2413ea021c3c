/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_FORMAT_HTML_ROWS_H
#define URS_FORMAT_HTML_ROWS_H

#include "base/vec.h"

/* With more rows than this, a page would be slow to open and to filter. */
#define URS_HTML_ROWS_MAX 2000000

/* One sample, or all those with one thread and stack in a slice of time. */
struct urs_html_row {
	u64 start; /* ns since the profile's start */
	u64 length; /* @weight is spread evenly over it; 0 for an instant */
	u64 weight;
	u32 samples;
	u32 thread;
	u32 stack;
};

struct urs_html_rows {
	URS_VEC(struct urs_html_row) list;
	u64 duration; /* ns; no row ends later */
	u64 slice; /* ns that times were rounded to, or 0 */
};

/*
 * Sorts the rows by thread and then time, and joins those that differ only in
 * weight. While there are too many, it rounds times to ever longer slices.
 */
void urs_html_rows_finish(struct urs_html_rows *rows);

#endif
