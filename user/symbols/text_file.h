/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SYMBOLS_TEXT_FILE_H
#define URS_SYMBOLS_TEXT_FILE_H

#include "base/types.h"

/* For symbol tables in text, which are too large for stdio and strtoull(). */

/* The rest of a longer line is skipped. */
#define URS_LINE_MAX (16 * KIB)

/* @line ends in a NUL instead of its LF or CR. Returns false to stop. */
typedef bool urs_line_fn(char *line, size_t length, u64 offset, void *context);

/*
 * Reads about @limit bytes at most from *@offset on, and moves *@offset past
 * the last complete line. An unfinished last line is passed to @handle too, and
 * again by the next call.
 */
int urs_read_lines(int fd, u64 *offset, u64 limit, urs_line_fn *handle,
		   void *context);

/* Steps over a number in hex, with or without "0x". */
bool urs_scan_hex(const char **text, u64 *value);

#endif
