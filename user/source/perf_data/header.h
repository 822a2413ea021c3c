/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SOURCE_PERF_DATA_HEADER_H
#define URS_SOURCE_PERF_DATA_HEADER_H

#include "base/cursor.h"
#include "base/map.h"
#include "base/table.h"
#include "source/perf/record.h"
#include "source/stream.h"

/* What a perf.data file says about itself: its events, machine and files. */
struct urs_perf_header {
	struct urs_source_info *info;
	URS_VEC(struct urs_perf_layout) layouts;
	struct urs_map layout_of_id; /* to the index, plus 1 */
	struct urs_strings paths;
	URS_VEC(struct urs_build_id) build_ids; /* by the path's id */
	u64 data_end; /* UINT64_MAX where the data runs to the file's end */
	bool unfinished; /* perf died before it wrote the data's size */
};

/* The records that perf itself adds to the kernel's. */
enum urs_perf_user_record {
	URS_PERF_USER_FIRST = 64,
	URS_PERF_HEADER_ATTR = 64,
	URS_PERF_TRACING_DATA = 66,
	URS_PERF_HEADER_BUILD_ID = 67,
	URS_PERF_FINISHED_ROUND = 68,
	URS_PERF_AUXTRACE = 71,
	URS_PERF_HEADER_FEATURE = 80,
	URS_PERF_COMPRESSED = 81,
	URS_PERF_COMPRESSED2 = 83,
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

/* The layout of the event that wrote @record. @header must have an event. */
const struct urs_perf_layout *
urs_perf_header_layout(const struct urs_perf_header *header,
		       const struct perf_event_header *record);
/* Adds the build ID that perf noted for the file, if any. */
void urs_perf_header_identify(struct urs_perf_header *header,
			      struct urs_file_ref *file);

#endif
