/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SOURCE_PERF_DATA_READER_H
#define URS_SOURCE_PERF_DATA_READER_H

#include <zstd.h>

#include "source/perf_data/header.h"

/* A record that had to be moved to align it. */
struct urs_perf_copy {
	void *bytes;
	u64 end; /* its place in the file */
};

/* The records of a perf.data file, with the compressed ones unpacked. */
struct urs_perf_reader {
	struct urs_stream *file;
	const struct urs_perf_header *header;
	struct urs_stream unpacked;
	ZSTD_DStream *decompressor;
	ZSTD_inBuffer packed;
	u64 packed_at; /* its place in the file */
	URS_VEC(struct urs_perf_copy) copies;
	/* Why there are no more records; NULL at a proper end. */
	const char *fault;
};

/* Where a record lies. */
struct urs_perf_place {
	u64 in_file;
	u64 in_unpacked;
};

void urs_perf_reader_init(struct urs_perf_reader *reader,
			  struct urs_stream *file,
			  const struct urs_perf_header *header);
void urs_perf_reader_free(struct urs_perf_reader *reader);

/*
 * The next record, aligned to 8 bytes, or NULL after the last. It holds until
 * a later place is released.
 */
const struct perf_event_header *
urs_perf_reader_next(struct urs_perf_reader *reader);

struct urs_perf_place
urs_perf_reader_place(const struct urs_perf_reader *reader);
void urs_perf_reader_release(struct urs_perf_reader *reader,
			     struct urs_perf_place place);

#endif
