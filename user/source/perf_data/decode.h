/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SOURCE_PERF_DATA_DECODE_H
#define URS_SOURCE_PERF_DATA_DECODE_H

#include "source/perf_data/dispatch.h"

/* Memory for the chains that a file does not hold in one piece. */
struct urs_perf_scratch {
	URS_VEC(u64) addresses;
};

/*
 * Makes a record of an entry. Returns 0 or -EBADMSG. Several threads may call
 * it at once, each with its own @scratch, while nothing is being dispatched.
 */
int urs_perf_decode(struct urs_perf_dispatcher *dispatcher,
		    const struct urs_perf_entry *entry,
		    struct urs_perf_scratch *scratch,
		    struct urs_record *record);

#endif
