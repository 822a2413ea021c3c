/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_CMD_UREGSAMPLE_TOP_VIEW_H
#define URS_CMD_UREGSAMPLE_TOP_VIEW_H

#include "format/model/sums.h"
#include "profile/summary.h"

#define URS_VIEW_FILTER_MAX 64

/* Identifies a row across updates, which change the ids. NULL: none. */
struct urs_view_row {
	char *name; /* for the heading */
	char *identity;
};

/* What the live view shows: all functions, or the callers of one. */
struct urs_view {
	const char *target; /* for the heading */
	const char *source;
	struct urs_sort sort; /* without keys: functions */
	bool quit;
	bool paused;
	bool by_total;
	bool editing_filter;
	char filter[URS_VIEW_FILTER_MAX];

	struct urs_profile *profile;
	struct urs_call_tree *tree;
	struct urs_summary summary;
	char *event; /* the measure that the user chose; NULL for the first */
	size_t measure_index;
	size_t nr_measures;

	/* The functions that were opened; the rows are the last one's callers. */
	URS_VEC(struct urs_view_row) opened;
	struct urs_sums rows;
	/* Once it has been moved, the cursor stays with its function. */
	struct urs_view_row followed;
	size_t cursor_row;
	size_t first_row;
	size_t page_rows;
};

/* Takes ownership of @profile. */
void urs_view_show(struct urs_view *view, struct urs_profile *profile);
void urs_view_free(struct urs_view *view);

/* Handles a key from getch(). */
void urs_view_press(struct urs_view *view, int key);

void urs_view_draw(struct urs_view *view);

#endif
