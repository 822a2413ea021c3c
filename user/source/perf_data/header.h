/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SOURCE_PERF_DATA_HEADER_H
#define URS_SOURCE_PERF_DATA_HEADER_H

#include "base/table.h"
#include "source/perf_data/events.h"
#include "source/stream.h"

/* What a perf.data file says about itself: its events, machine and files. */
struct urs_perf_header {
	struct urs_source_info *info;
	struct urs_perf_events events;
	struct urs_strings paths;
	URS_VEC(struct urs_build_id) build_ids; /* by the path's id */
	u64 data_end; /* UINT64_MAX where the data runs to the file's end */
	bool unfinished; /* perf died before it wrote the data's size */
	bool has_parts; /* the records are in the files data.N beside this one */
	bool lacks_features; /* they are at the far end of a pipe */
};

bool urs_perf_header_recognises(const u8 *start, size_t size);

/* Leaves @stream at the first record. Free @header even if this fails. */
int urs_perf_header_read(struct urs_perf_header *header,
			 struct urs_stream *stream,
			 struct urs_source_info *info);
/* Reads a part of a pipe's header. Ignores records of other types. */
int urs_perf_header_add(struct urs_perf_header *header,
			const struct perf_event_header *record);
void urs_perf_header_free(struct urs_perf_header *header);

/* Adds the build ID that perf noted for the file, if any. */
void urs_perf_header_identify(struct urs_perf_header *header,
			      struct urs_file_ref *file);

#endif
