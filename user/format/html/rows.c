// SPDX-License-Identifier: GPL-2.0
#include "format/html/rows.h"

/* The first attempt still has more slices than a screen has pixels. */
#define SLICES_MAX 4096
#define SLICE_GROWTH 4

static int compare_rows(const void *left, const void *right)
{
	const struct urs_html_row *a = left, *b = right;

	if (a->thread != b->thread)
		return urs_compare(a->thread, b->thread);
	if (a->start != b->start)
		return urs_compare(a->start, b->start);
	if (a->length != b->length)
		return urs_compare(a->length, b->length);
	return urs_compare(a->stack, b->stack);
}

static void sort_and_join(struct urs_html_rows *rows)
{
	struct urs_html_row *last = NULL;
	size_t count = 0;

	urs_vec_sort(&rows->list, compare_rows);
	urs_vec_for_each(row, &rows->list) {
		if (last && !compare_rows(last, row)) {
			last->weight += row->weight;
			last->samples += row->samples;
			continue;
		}
		last = &rows->list.items[count++];
		*last = *row;
	}
	rows->list.count = count;
}

/* A wait that is longer than a slice keeps its times. */
static void round_times(struct urs_html_rows *rows)
{
	urs_vec_for_each(row, &rows->list) {
		if (row->length > rows->slice)
			continue;
		row->start -= row->start % rows->slice;
		row->length = urs_min(rows->slice, rows->duration - row->start);
	}
}

void urs_html_rows_finish(struct urs_html_rows *rows)
{
	u64 slice = rows->duration / SLICES_MAX + 1;

	if (rows->list.count <= URS_HTML_ROWS_MAX)
		sort_and_join(rows);
	while (rows->list.count > URS_HTML_ROWS_MAX &&
	       rows->slice < rows->duration) {
		rows->slice = slice;
		round_times(rows);
		sort_and_join(rows);
		slice = slice > rows->duration / SLICE_GROWTH ?
				rows->duration :
				slice * SLICE_GROWTH;
	}
}
