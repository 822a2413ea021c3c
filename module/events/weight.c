// SPDX-License-Identifier: GPL-2.0
#include <linux/jiffies.h>
#include <linux/math64.h>
#include <linux/timekeeping.h>

#include <uregsample.h>

#include "events/weight.h"

#define SCALE_SHIFT 10
#define SCALE_ONE BIT(SCALE_SHIFT)
/* A counter that runs for less of the time than this allows no estimate. */
#define MAX_SCALE (64 * SCALE_ONE)

void urs_weight_set_event(struct urs_weight *weight, struct perf_event *event)
{
	/* Reading a PEBS event would drain its buffer into our handler. */
	if (event && (event->attr.precise_ip || event->attr.exclude_kernel))
		event = NULL;
	/* Pairs with read_count(). */
	smp_store_release(&weight->event, event);
}

/*
 * As perf_event_read_local(), which is not exported. Events are freed after an
 * RCU grace period, and one that is on this CPU cannot leave it while
 * interrupts are off. Returns 0 if the event is not counting here.
 */
static u64 read_count(const struct urs_weight *weight)
{
	/* Pairs with urs_weight_set_event(). */
	struct perf_event *event = smp_load_acquire(&weight->event);

	if (!event || READ_ONCE(event->oncpu) != smp_processor_id())
		return 0;
	event->pmu->read(event);
	return local64_read(&event->count);
}

void urs_weight_begin_own_work(struct urs_weight *weight)
{
	weight->count_before = read_count(weight);
	barrier();
	WRITE_ONCE(weight->in_own_work, true);
}

void urs_weight_end_own_work(struct urs_weight *weight)
{
	u64 count = weight->count_before ? read_count(weight) : 0;

	if (count > weight->count_before)
		local64_sub(count - weight->count_before, &weight->correction);
	barrier();
	WRITE_ONCE(weight->in_own_work, false);
}

/*
 * perf updates an event's totals each time that it takes the counter away or
 * gives it back. The ratio of the last turn applies for about one more turn.
 */
static u32 current_scale(struct urs_weight *weight, struct perf_event *event)
{
	u64 enabled = READ_ONCE(event->total_time_enabled);
	u64 running = READ_ONCE(event->total_time_running);

	if (running != weight->running_ns) {
		s64 turn = running - weight->running_ns;
		s64 cycle = enabled - weight->enabled_ns;

		weight->enabled_ns = enabled;
		weight->running_ns = running;
		weight->scale_until = 0;
		/* A new event, after CPU hotplug, starts its totals again. */
		if (turn > 0 && cycle > turn) {
			weight->scale =
				min_t(u64, MAX_SCALE,
				      ((u64)cycle << SCALE_SHIFT) / turn);
			weight->scale_until =
				ktime_get_mono_fast_ns() + turn + TICK_NSEC;
		}
	}
	if (weight->scale_until &&
	    ktime_get_mono_fast_ns() > weight->scale_until)
		weight->scale_until = 0;
	return weight->scale_until ? weight->scale : SCALE_ONE;
}

u64 urs_weight_of(struct urs_weight *weight, struct perf_event *event,
		  u64 period, u32 *flags)
{
	u32 scale;
	s64 net;

	/*
	 * If the own work is measured, the next overflow gets this period, less
	 * that work. If not, dropping the period takes the work out on average.
	 */
	if (READ_ONCE(weight->in_own_work)) {
		if (weight->count_before)
			local64_add(period, &weight->correction);
		return 0;
	}
	net = period + local64_xchg(&weight->correction, 0);
	if (net <= 0) {
		/* Beyond a period, the counter has run on without overflowing. */
		if (-net < period)
			local64_add(net, &weight->correction);
		return 0;
	}
	scale = current_scale(weight, event);
	if (scale <= SCALE_ONE)
		return net;
	*flags |= UREGSAMPLE_SAMPLE_SCALED;
	return mul_u64_u32_shr(net, scale, SCALE_SHIFT);
}
