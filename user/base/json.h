/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_BASE_JSON_H
#define URS_BASE_JSON_H

#include <stdio.h>

#include "base/types.h"

/*
 * Writes JSON as it goes, through yajl. Each call takes the value's @key
 * inside an object, and NULL elsewhere. Write errors stay in the stream.
 */
struct urs_json;

enum urs_json_flags {
	URS_JSON_INDENTED = 1 << 0,
	/* Escapes '<', so that the text can stand inside a script element. */
	URS_JSON_IN_HTML = 1 << 1,
};

struct urs_json *urs_json_new(FILE *out, unsigned int flags);
void urs_json_free(struct urs_json *json);
/* Ends a top-level value with a newline; another may follow. */
void urs_json_end_line(struct urs_json *json);

void urs_json_open_object(struct urs_json *json, const char *key);
void urs_json_close_object(struct urs_json *json);
void urs_json_open_array(struct urs_json *json, const char *key);
void urs_json_close_array(struct urs_json *json);

/* @text may hold any bytes; NULL gives null. */
void urs_json_string(struct urs_json *json, const char *key, const char *text);
void urs_json_u64(struct urs_json *json, const char *key, u64 value);
void urs_json_s64(struct urs_json *json, const char *key, s64 value);
void urs_json_double(struct urs_json *json, const char *key, double value);
void urs_json_bool(struct urs_json *json, const char *key, bool value);
/* Writes the string "0x...", because readers round numbers above 2^53. */
void urs_json_hex(struct urs_json *json, const char *key, u64 value);

#endif
