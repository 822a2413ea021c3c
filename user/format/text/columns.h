/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_FORMAT_TEXT_COLUMNS_H
#define URS_FORMAT_TEXT_COLUMNS_H

#include <stdio.h>

#include "format/model/sums.h"

/* Lays out the columns of the sort keys, for the rows of a sorted tree. */
struct urs_columns {
	const struct urs_call_tree *tree;
	size_t widths[URS_SORT_KEYS];
};

/* Makes the columns wide enough for these @count rows. */
void urs_columns_init(struct urs_columns *columns,
		      const struct urs_call_tree *tree,
		      const struct urs_sum *rows, size_t count);

/* The values of @row, or the titles if it is NULL. The caller frees them. */
char *urs_columns_line(const struct urs_columns *columns,
		       const struct urs_sum *row);

/* Prints @text, and as many blanks as fill @width columns of a terminal. */
void urs_print_padded(FILE *out, const char *text, size_t width);

#endif
