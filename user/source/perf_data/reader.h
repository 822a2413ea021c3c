/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SOURCE_PERF_DATA_READER_H
#define URS_SOURCE_PERF_DATA_READER_H

#include <zstd.h>

#include "source/perf/layout.h"
#include "source/stream.h"

/* The most memory that records may take while they wait for their turn. */
#define URS_PERF_HELD_BYTES_MAX (1024 * MIB)

/* An aligned copy of a record that is misaligned in the file. */
struct urs_perf_copy {
	void *bytes;
	u64 end; /* its offset in the file */
};

/* The records of a perf.data file, with the compressed ones decompressed. */
struct urs_perf_reader {
	struct urs_stream *file;
	u64 end; /* of the records; UINT64_MAX if they run to the end of the file */
	bool unfinished; /* the file is known to lack its end */
	struct urs_stream decompressed;
	ZSTD_DStream *decompressor;
	ZSTD_inBuffer compressed;
	u64 compressed_at; /* its offset in the file */
	URS_VEC(struct urs_perf_copy) copies;
};

/* A record's offset in the file, and in the decompressed data. */
struct urs_perf_position {
	u64 in_file;
	u64 in_decompressed;
};

void urs_perf_reader_init(struct urs_perf_reader *reader,
			  struct urs_stream *file, u64 end, bool unfinished);
void urs_perf_reader_free(struct urs_perf_reader *reader);

/*
 * Returns 1 and the next record, 0 after the last one, or -errno. Damage ends
 * the file, with a warning. The record is aligned to 8 bytes, and stays valid
 * until a later position is released.
 */
int urs_perf_reader_next(struct urs_perf_reader *reader,
			 const struct perf_event_header **record);

struct urs_perf_position
urs_perf_reader_position(const struct urs_perf_reader *reader);
/* The memory that the records since @first take. A mapped file takes none. */
u64 urs_perf_reader_held(const struct urs_perf_reader *reader,
			 struct urs_perf_position first);
void urs_perf_reader_release(struct urs_perf_reader *reader,
			     struct urs_perf_position position);

#endif
