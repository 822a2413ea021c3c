/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SOURCE_PERF_DATA_DEFERRED_H
#define URS_SOURCE_PERF_DATA_DEFERRED_H

#include "base/map.h"
#include "source/perf_data/queue.h"

/*
 * With "perf record --call-graph fp,defer", a sample has a cookie instead of its
 * user chain. The kernel writes the chain when the task returns to user space.
 * That can be much later, or on another CPU and so earlier in the file.
 *
 * Start with all zeroes.
 */
struct urs_perf_deferred {
	struct urs_map waiting; /* lists of samples, by cookie */
	struct urs_map chains[2]; /* by cookie: of this pass, and of the last */
};

/* Queues the sample with its chain, or keeps a copy until that comes. */
void urs_perf_deferred_add_sample(struct urs_perf_deferred *deferred,
				  u64 cookie, struct urs_perf_entry sample,
				  struct urs_perf_queue *queue);
/* Queues the samples that waited for the chain in @entry. */
int urs_perf_deferred_add_chain(struct urs_perf_deferred *deferred,
				const struct urs_perf_entry *entry,
				struct urs_perf_queue *queue);
void urs_perf_deferred_end_pass(struct urs_perf_deferred *deferred);
/* Queues the samples that still wait, without a chain, and frees the rest. */
void urs_perf_deferred_finish(struct urs_perf_deferred *deferred,
			      struct urs_perf_position position,
			      struct urs_perf_queue *queue);

#endif
