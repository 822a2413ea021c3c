/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Makes the period of a hardware counter on one CPU into a sample's weight. The
 * counter also counts the module's own work, and misses the time during which
 * perf gives it to other users.
 */
#ifndef URS_WEIGHT_H
#define URS_WEIGHT_H

#include <linux/perf_event.h>
#include <asm/local64.h>

struct urs_weight {
	struct perf_event *event; /* NULL if there is none, or it is closing */
	bool in_own_work;
	u64 count_before; /* when the own work began; 0 if it cannot be read */
	local64_t correction; /* to add to the next period */

	/* perf's totals when they last changed, and what followed from that. */
	u64 enabled_ns;
	u64 running_ns;
	u64 scale_until;
	u32 scale;
};

/* Call it with a new event, and with NULL before releasing that. */
void urs_weight_set_event(struct urs_weight *weight, struct perf_event *event);

/* Around the module's work on the event's CPU, with interrupts off. */
void urs_weight_begin_own_work(struct urs_weight *weight);
void urs_weight_end_own_work(struct urs_weight *weight);

/*
 * For each overflow of @event; NMI. Returns the weight, or 0 if the overflow is
 * not to be sampled. Adds UREGSAMPLE_SAMPLE_SCALED to *@flags for an estimate.
 */
u64 urs_weight_of(struct urs_weight *weight, struct perf_event *event,
		  u64 period, u32 *flags);

#endif /* URS_WEIGHT_H */
