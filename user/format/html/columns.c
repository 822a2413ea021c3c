// SPDX-License-Identifier: GPL-2.0
#include "format/html/columns.h"

#include <resolv.h>
#include <zlib.h>

/* 76 characters of base64. */
#define LINE_BYTES 57

void urs_html_columns_put(struct urs_html_columns *columns, u64 value)
{
	for (; value >= 0x80; value >>= 7)
		*urs_vec_push(&columns->bytes) = value | 0x80;
	*urs_vec_push(&columns->bytes) = value;
}

void urs_html_columns_write(struct urs_html_columns *columns, FILE *out)
{
	uLongf size = compressBound(columns->bytes.count);
	urs_autofree u8 *packed = urs_alloc(size, 1);
	char line[2 * LINE_BYTES];

	/* With that much room, zlib can fail only for lack of memory. */
	if (compress2(packed, &size, columns->bytes.items, columns->bytes.count,
		      Z_BEST_SPEED) != Z_OK)
		urs_need(NULL);
	for (size_t at = 0; at < size; at += LINE_BYTES) {
		b64_ntop(packed + at, urs_min(size - at, LINE_BYTES), line,
			 sizeof(line));
		fprintf(out, "%s\n", line);
	}
	urs_vec_free(&columns->bytes);
}
