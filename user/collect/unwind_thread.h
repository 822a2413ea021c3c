/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_COLLECT_UNWIND_THREAD_H
#define URS_COLLECT_UNWIND_THREAD_H

#include "collect/batch.h"
#include "collect/options.h"
#include "maps/cgroups.h"

/*
 * The collector's first half: a thread that reads the source to its end,
 * unwinds with the help of a worker pool, and puts batches into a queue.
 */
struct urs_unwind_thread;

int urs_unwind_thread_start(struct urs_source *source,
			    const struct urs_collect_options *options,
			    struct urs_cgroups *cgroups,
			    struct urs_batch_queue *queue,
			    struct urs_unwind_thread **result);
/* See urs_collector_split_waits_at(). */
void urs_unwind_thread_split_waits_at(struct urs_unwind_thread *thread,
				      u64 time);
/* Call it after taking the last batch and freeing every sample. */
void urs_unwind_thread_free(struct urs_unwind_thread *thread);

#endif
