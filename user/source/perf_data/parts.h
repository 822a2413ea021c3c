/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SOURCE_PERF_DATA_PARTS_H
#define URS_SOURCE_PERF_DATA_PARTS_H

#include "source/perf_data/reader.h"

/*
 * "perf record --threads" writes a folder. Its file "data" has the header, and
 * data.0, data.1 and so on have the records that each thread of perf collected.
 */
struct urs_perf_part {
	char *path;
	struct urs_stream stream;
	struct urs_perf_reader reader;
};

struct urs_perf_parts {
	URS_VEC(struct urs_perf_part *) list;
};

/* @path is that of the file "data". Free @parts even if this fails. */
int urs_perf_parts_open(const char *path, struct urs_perf_parts *parts);
/* Fails if a part has been truncated or overwritten. */
int urs_perf_parts_check(const struct urs_perf_parts *parts);
void urs_perf_parts_free(struct urs_perf_parts *parts);

#endif
