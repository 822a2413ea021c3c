/* SPDX-License-Identifier: GPL-2.0 */
/* What happens when a perf counter overflows. */
#ifndef URS_OVERFLOW_H
#define URS_OVERFLOW_H

#include <linux/perf_event.h>
#include <asm/local64.h>

#include "capture/sampler.h"
#include "events/weight.h"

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

	struct urs_weight weight;
	local64_t count; /* of events that came one by one, or of overflows */
	u32 seed; /* for the gaps */
	/* How many software events were staged in this jiffy. */
	unsigned long jiffy;
	unsigned int staged_in_jiffy;

	struct urs_snapshot snapshots[URS_MAX_STAGED];
};

/* @overflow is zeroed. */
void urs_overflow_init(struct urs_overflow *overflow,
		       struct urs_sampler *sampler);

/*
 * The handlers of events whose context is a struct urs_overflow. A software
 * event or tracepoint with PERF_SAMPLE_PERIOD calls its handler every time, and
 * the handler then applies the session's period.
 */
void urs_overflow_hardware(struct perf_event *event,
			   struct perf_sample_data *data,
			   struct pt_regs *frame);
void urs_overflow_software(struct perf_event *event,
			   struct perf_sample_data *data,
			   struct pt_regs *frame);

/*
 * The scheduler keeps interrupts off until the next task runs. This is the last
 * chance for snapshots taken in it to get their user side. The run queue is locked.
 */
void urs_overflow_before_switch(struct urs_overflow *overflow);

/* Waits for staged snapshots, and reports losses as the channel's only writer. */
void urs_overflow_flush(struct urs_overflow *overflow);

#endif /* URS_OVERFLOW_H */
