/* SPDX-License-Identifier: GPL-2.0 */
/* What happens when a perf counter overflows. */
#ifndef URS_OVERFLOW_H
#define URS_OVERFLOW_H

#include <linux/perf_event.h>
#include <asm/local64.h>

#include "capture/sampler.h"

/* Several NMIs may come while interrupts stay off. */
#define URS_MAX_STAGED 4

/* One CPU's hand-over from the overflow handler to its irq_work. */
struct urs_overflow {
	struct urs_sampler *sampler;
	struct irq_work work;
	unsigned int staged; /* only the handler writes it */
	unsigned int taken; /* only the irq_work writes it */
	local64_t overruns;
	local64_t overrun_period;
	local64_t throttles;
	struct urs_snapshot snapshots[URS_MAX_STAGED];
};

/* @overflow is zeroed. */
void urs_overflow_init(struct urs_overflow *overflow,
		       struct urs_sampler *sampler);

/* The handler of an event whose context is a struct urs_overflow. */
void urs_overflow_handle(struct perf_event *event,
			 struct perf_sample_data *data, struct pt_regs *frame);

/*
 * The scheduler keeps interrupts off until the next task runs. This is the last
 * chance for snapshots inside it to get their user side. Holds the run queue's lock.
 */
void urs_overflow_before_switch(struct urs_overflow *overflow);

/* Waits for the snapshots that are staged. The handler can no longer run. */
void urs_overflow_flush(struct urs_overflow *overflow);

#endif /* URS_OVERFLOW_H */
