/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_BASE_TEXT_H
#define URS_BASE_TEXT_H

#include "base/types.h"

/*
 * Names of threads, symbols and files may hold any bytes. These two functions
 * return a copy that is safe to show. The caller frees it.
 */

/* Each byte that is not valid UTF-8 becomes U+FFFD. */
char *urs_text_utf8(const char *text);
/* The same, and control characters (C0, DEL, C1, line separators) become _. */
char *urs_text_printable(const char *text);

/* The terminal columns that printable @text takes, in any locale. */
size_t urs_text_width(const char *text);
/* The length in bytes of the longest start of @text that fits in @columns. */
size_t urs_text_fit(const char *text, size_t columns);

/* Cuts UTF-8 @text to at most @size bytes, between two characters. */
void urs_text_truncate(char *text, size_t size);
/* Cuts trailing white space off @text, and returns it without the leading. */
char *urs_text_trim(char *text);

/* @size bytes in lower-case hex. The caller frees the result. */
char *urs_text_hex(const void *bytes, size_t size);

bool urs_text_starts_with(const char *text, const char *prefix);
bool urs_text_ends_with(const char *text, const char *suffix);
/* What follows the last slash; points into @path. */
const char *urs_text_basename(const char *path);

#endif
