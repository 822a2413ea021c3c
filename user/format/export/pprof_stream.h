/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_FORMAT_EXPORT_PPROF_STREAM_H
#define URS_FORMAT_EXPORT_PPROF_STREAM_H

#include <pprof.pb-c.h>
#include <stdio.h>

#include "base/types.h"

/*
 * Writes a gzipped pprof profile in parts. Protobuf merges messages that
 * follow each other, so the whole is never in memory.
 */
struct urs_pprof_stream;

struct urs_pprof_stream *urs_pprof_open(FILE *out);
void urs_pprof_put(struct urs_pprof_stream *stream, const Pprof__Profile *part);
/* The index of @text, made printable, in the string table. */
u32 urs_pprof_string(struct urs_pprof_stream *stream, const char *text);
/* Writes the string table, and frees @stream. */
void urs_pprof_close(struct urs_pprof_stream *stream);

/* Adds one @item, a pointer, to a repeated @field of the profile. */
#define urs_pprof_add(stream, field, item)                   \
	do {                                                 \
		Pprof__Profile part_ = PPROF__PROFILE__INIT; \
		typeof(item) item_ = (item);                 \
		part_.n_##field = 1;                         \
		part_.field = &item_;                        \
		urs_pprof_put(stream, &part_);               \
	} while (0)

#endif
