/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_COLLECT_WAIT_TRACKER_H
#define URS_COLLECT_WAIT_TRACKER_H

#include "base/map.h"
#include "collect/batch.h"

/* In the order in which switches of the same time are handled. */
enum urs_switch_kind {
	URS_SWITCH_WAKEUP, /* also a waker's sample, which has no tid */
	URS_SWITCH_OUT,
	URS_SWITCH_IN,
	URS_SWITCH_LOST, /* switch-ins of unknown threads are missing */
};

/* A thread leaves the CPU, is woken, or gets the CPU back. */
struct urs_switch {
	enum urs_switch_kind kind;
	u32 tid;
	u64 time;
	u32 order; /* among the switches of its time and kind */
	u32 cpu;
	struct urs_unwound_sample *sample; /* of a wait or a waker; or NULL */
	/* As in struct urs_record. */
	u64 waker_time;
	u64 woken;
	u32 blocked_count;
	u32 delay;
};

struct urs_switches {
	URS_VEC(struct urs_switch) list;
};

/*
 * Adds an off-CPU sample, which is taken over, or a switch-in, a wake-up or a loss
 * of switch-ins, for which @sample is NULL.
 */
void urs_switches_add(struct urs_switches *switches,
		      const struct urs_record *record,
		      struct urs_unwound_sample *sample);

/*
 * Pairs each off-CPU sample with its waker and the switch-in that ends its wait.
 * A finished wait is a sample with its start as the time and its weight as the period.
 */
struct urs_wait_tracker {
	u64 min_block; /* ns */
	bool live; /* /proc shows the threads that wait */
	struct urs_map open; /* the unfinished waits, by tid */
	struct urs_map last_wakers; /* samples, by CPU */
	/* By tid: a waker's sample, with the time of the wake-up. */
	struct urs_map wakers;
	u64 next_expiry; /* of wakers whose waits were not sampled */
	u64 last_loss; /* the time of the last URS_SWITCH_LOST */
};

/* Takes over the samples of one round's @switches, and empties the list. */
void urs_wait_tracker_add(struct urs_wait_tracker *tracker,
			  struct urs_switches *switches,
			  struct urs_batch *finished);
/* Finishes the part up to @time of each open wait. The rest stays open. */
void urs_wait_tracker_split(struct urs_wait_tracker *tracker, u64 time,
			    struct urs_batch *finished);
/* Finishes the remaining waits at @time, and frees what @tracker holds. */
void urs_wait_tracker_finish(struct urs_wait_tracker *tracker, u64 time,
			     struct urs_batch *finished);

#endif
