/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_COLLECT_WAIT_TRACKER_H
#define URS_COLLECT_WAIT_TRACKER_H

#include "base/map.h"
#include "collect/batch.h"

enum urs_switch_kind {
	URS_SWITCH_OUT,
	URS_SWITCH_IN,
};

/* A thread leaves the CPU, or gets it back. */
struct urs_switch {
	enum urs_switch_kind kind;
	u32 tid;
	u64 time;
	struct urs_unwound_sample *sample; /* of a URS_SWITCH_OUT */
};

struct urs_switches {
	URS_VEC(struct urs_switch) list;
};

/* Pairs each off-CPU sample with the switch-in that ends its wait. */
struct urs_wait_tracker {
	u64 min_block; /* ns */
	struct urs_map open; /* the samples of unfinished waits, by tid */
};

/*
 * Takes over the samples of one round's @switches, and empties the list. Each
 * finished wait goes to @finished, with its start as the time and its weight
 * as the period. A wait whose switch-in is missing counts as lost.
 */
void urs_wait_tracker_add(struct urs_wait_tracker *tracker,
			  struct urs_switches *switches,
			  struct urs_batch *finished);
/* Finishes the remaining waits at @time, and frees what @tracker holds. */
void urs_wait_tracker_finish(struct urs_wait_tracker *tracker, u64 time,
			     struct urs_batch *finished);

#endif
