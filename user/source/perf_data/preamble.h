/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SOURCE_PERF_DATA_PREAMBLE_H
#define URS_SOURCE_PERF_DATA_PREAMBLE_H

#include "source/perf_data/dispatch.h"
#include "source/perf_data/parts.h"

/*
 * Reads and dispatches a file's records until its events and its kernel are
 * known. That is mostly up to the first sample. A file whose records must be
 * sorted is read whole, with its @parts.
 *
 * Returns 1 if records remain, 0 if all have been dispatched, or -errno.
 */
int urs_perf_read_preamble(struct urs_perf_dispatcher *dispatcher,
			   struct urs_perf_reader *reader,
			   struct urs_perf_parts *parts);

#endif
