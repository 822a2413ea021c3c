// SPDX-License-Identifier: GPL-2.0
/*
 * An NMI can land in entry or exit code, where the user's frame is half written
 * or left from an earlier entry. That code runs with interrupts off. So a
 * hardware overflow only stages the interrupted state, and a hard irq_work adds
 * the user side: it cannot run until the frame is whole, or the task is back in
 * user mode. This also keeps page walks out of the NMI, where perf would charge
 * their time to perf_event_max_sample_rate, and gives the ring a single writer.
 *
 * Timers and software events come where the frame is whole, and sample at once.
 */
#include "capture/sample.h"
#include "events/overflow.h"

/* perf's private MAX_INTERRUPTS. */
#define THROTTLED (~0ULL)

static void report_overruns_and_throttles(struct urs_overflow *overflow)
{
	struct urs_sampler *sampler = overflow->sampler;
	const struct uregsample_header bare = {};

	if (local64_read(&overflow->overruns)) {
		u64 overruns = local64_xchg(&overflow->overruns, 0);

		sampler->channel->stats.taken += overruns;
		urs_channel_lose(sampler->channel, UREGSAMPLE_LOSS_OVERRUN,
				 overruns,
				 local64_xchg(&overflow->overrun_period, 0));
	}
	if (local64_read(&overflow->throttles)) {
		sampler->channel->stats.throttles +=
			local64_xchg(&overflow->throttles, 0);
		urs_channel_update_time(sampler->channel);
		urs_channel_write(sampler->channel, UREGSAMPLE_RECORD_THROTTLE,
				  &bare, sizeof(bare));
	}
}

/*
 * Interrupts are off. Handler and irq_work share a CPU, so compiler barriers
 * order them. A snapshot that is staged meanwhile queues the work again, which bounds
 * the time spent here.
 */
static void take_staged(struct urs_overflow *overflow, bool in_kernel)
{
	unsigned int staged = READ_ONCE(overflow->staged);

	barrier();
	while (overflow->taken != staged) {
		struct urs_snapshot *snapshot =
			&overflow->snapshots[overflow->taken % URS_MAX_STAGED];

		snapshot->in_kernel |= in_kernel;
		snapshot->sample.count = urs_sample_admit(
			overflow->sampler, UREGSAMPLE_KIND_EVENT,
			&snapshot->sample.period);
		if (snapshot->sample.count)
			urs_sample_take(overflow->sampler, snapshot);
		barrier();
		WRITE_ONCE(overflow->taken, overflow->taken + 1);
	}
	report_overruns_and_throttles(overflow);
}

/* The interrupt may come late, after the task has gone from user to kernel mode. */
static void on_interrupt(struct irq_work *work)
{
	struct pt_regs *frame = urs_arch_interrupt_frame();

	take_staged(container_of(work, struct urs_overflow, work),
		    !frame || !user_mode(frame));
}

void urs_overflow_before_switch(struct urs_overflow *overflow)
{
	if (overflow->taken != READ_ONCE(overflow->staged))
		take_staged(overflow, true);
}

/* NMI; no locks; never faults. */
static void add_precise(struct urs_snapshot *snapshot,
			const struct urs_sampling *sampling,
			struct perf_event *event, struct pt_regs *frame)
{
	struct pt_regs *real = urs_arch_interrupt_frame();

	if (urs_arch_precise_regs(event, frame, &snapshot->precise))
		snapshot->sample.flags |= UREGSAMPLE_SAMPLE_EXACT;
	if (sampling->info.precise_regs)
		snapshot->sample.flags |= UREGSAMPLE_SAMPLE_PRECISE_REGS;
	/* An event of user mode may skid into a kernel that must stay unseen. */
	if (real && !user_mode(real) &&
	    (sampling->info.config_flags & UREGSAMPLE_CONFIG_USER_ONLY))
		real = NULL;
	urs_snapshot_add_frame(snapshot, sampling, real);
}

/* NMI; no locks; never faults. */
static void stage(struct urs_overflow *overflow, struct perf_event *event,
		  struct pt_regs *frame, u64 period)
{
	const struct urs_sampling *sampling = overflow->sampler->sampling;
	struct urs_snapshot *snapshot =
		&overflow->snapshots[overflow->staged % URS_MAX_STAGED];

	if (overflow->staged - READ_ONCE(overflow->taken) == URS_MAX_STAGED) {
		local64_inc(&overflow->overruns);
		local64_add(period, &overflow->overrun_period);
		return;
	}
	urs_snapshot_init(snapshot, sampling, current, UREGSAMPLE_KIND_EVENT);
	snapshot->sample.period = period;
	/* If the CPU changes task meanwhile, this says more than SWITCHED. */
	snapshot->sample.user = urs_classify_task(current);
	if (sampling->info.precise)
		add_precise(snapshot, sampling, event, frame);
	else
		urs_snapshot_add_frame(snapshot, sampling, frame);
	barrier();
	WRITE_ONCE(overflow->staged, overflow->staged + 1);
}

/* Any context, with preemption off. */
void urs_overflow_handle(struct perf_event *event,
			 struct perf_sample_data *data, struct pt_regs *frame)
{
	struct urs_overflow *overflow = event->overflow_handler_context;
	struct urs_sampler *sampler = overflow->sampler;
	const struct urs_sampling *sampling = sampler->sampling;
	unsigned long flags;

	if (event->hw.interrupts == THROTTLED) {
		local64_inc(&overflow->throttles);
		irq_work_queue(&overflow->work);
	}
	if (!urs_sampling_wants(sampling, current, sampler->cpu) ||
	    ((sampling->info.config_flags & UREGSAMPLE_CONFIG_USER_ONLY) &&
	     !user_mode(frame)))
		return;

	local_irq_save(flags);
	if (sampling->info.event == UREGSAMPLE_EVENT_SOFTWARE && !in_nmi()) {
		urs_sample_event(sampler, frame, data->period);
	} else {
		stage(overflow, event, frame, data->period);
		irq_work_queue(&overflow->work);
	}
	local_irq_restore(flags);
}

void urs_overflow_init(struct urs_overflow *overflow,
		       struct urs_sampler *sampler)
{
	overflow->sampler = sampler;
	overflow->work = IRQ_WORK_INIT_HARD(on_interrupt);
}

void urs_overflow_flush(struct urs_overflow *overflow)
{
	irq_work_sync(&overflow->work);
}
