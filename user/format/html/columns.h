/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_FORMAT_HTML_COLUMNS_H
#define URS_FORMAT_HTML_COLUMNS_H

#include <stdio.h>

#include "base/vec.h"

/*
 * Long arrays of numbers, which as JSON would make a page several times larger
 * and slower to open. A column is its length and then its values, in LEB128.
 * page/model/load.js reads them. Start with all zeroes.
 */
struct urs_html_columns {
	URS_VEC(u8) bytes;
};

void urs_html_columns_put(struct urs_html_columns *columns, u64 value);

/* Adds a column with @value for each @index below @count. */
#define urs_html_column(columns, count, index, value)                \
	do {                                                         \
		urs_html_columns_put(columns, count);                \
		for (size_t index = 0; (index) < (count); (index)++) \
			urs_html_columns_put(columns, value);        \
	} while (0)

/* Writes the columns as a zlib stream in base64, and frees them. */
void urs_html_columns_write(struct urs_html_columns *columns, FILE *out);

#endif
