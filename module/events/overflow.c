// SPDX-License-Identifier: GPL-2.0
/*
 * An NMI can land in entry or exit code, where the user's frame is half written
 * or left from an earlier entry. That code runs with interrupts off. So a
 * hardware overflow only stages the interrupted state, and a hard irq_work adds
 * the user side: it cannot run until the frame is whole, or the task is back in
 * user mode. This also keeps page walks out of the NMI, where perf would charge
 * their time to perf_event_max_sample_rate, and gives the ring a single writer.
 *
 * Timers, software events and tracepoints come where the frame is whole, and
 * sample at once. They must: a tracepoint on the way to an irq_work would fire
 * again for the irq_work that it has queued, without end.
 */
#include "capture/sample.h"
#include "events/gaps.h"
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
 * order them. A snapshot that is staged meanwhile queues the work again, which
 * bounds the time spent here.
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

static void on_interrupt(struct irq_work *work)
{
	struct urs_overflow *overflow =
		container_of(work, struct urs_overflow, work);
	struct pt_regs *frame;

	urs_capture_begin();
	urs_weight_begin_own_work(&overflow->weight);
	/* The interrupt may come late, when the task has entered the kernel. */
	frame = urs_arch_interrupt_frame();
	take_staged(overflow, !frame || !user_mode(frame));
	urs_weight_end_own_work(&overflow->weight);
	urs_capture_end();
}

void urs_overflow_before_switch(struct urs_overflow *overflow)
{
	if (overflow->taken == READ_ONCE(overflow->staged))
		return;
	urs_capture_begin();
	urs_weight_begin_own_work(&overflow->weight);
	take_staged(overflow, true);
	urs_weight_end_own_work(&overflow->weight);
	urs_capture_end();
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

static void add_overrun(struct urs_overflow *overflow, u64 period)
{
	local64_inc(&overflow->overruns);
	local64_add(period, &overflow->overrun_period);
}

/* NMI, or with interrupts off; no locks; never faults. */
static void stage(struct urs_overflow *overflow, struct perf_event *event,
		  struct pt_regs *frame, u64 period, u32 sample_flags)
{
	const struct urs_sampling *sampling = overflow->sampler->sampling;
	struct urs_snapshot *snapshot =
		&overflow->snapshots[overflow->staged % URS_MAX_STAGED];

	if (overflow->staged - READ_ONCE(overflow->taken) == URS_MAX_STAGED) {
		add_overrun(overflow, period);
		return;
	}
	urs_snapshot_init(snapshot, sampling, current, UREGSAMPLE_KIND_EVENT);
	snapshot->sample.period = period;
	snapshot->sample.flags |= sample_flags;
	/* If the CPU changes task meanwhile, this says more than SWITCHED. */
	snapshot->sample.user = urs_classify_task(current);
	if (sampling->info.precise)
		add_precise(snapshot, sampling, event, frame);
	else
		urs_snapshot_add_frame(snapshot, sampling, frame);
	barrier();
	WRITE_ONCE(overflow->staged, overflow->staged + 1);
}

static void note_throttling(struct urs_overflow *overflow,
			    struct perf_event *event)
{
	if (event->hw.interrupts == THROTTLED) {
		local64_inc(&overflow->throttles);
		irq_work_queue(&overflow->work);
	}
}

static bool wants_sample(const struct urs_sampler *sampler,
			 struct pt_regs *frame)
{
	const struct uregsample_info *info = &sampler->sampling->info;
	u32 excluding = UREGSAMPLE_CONFIG_USER_ONLY;

	/* The tracepoints of system calls come with the user's frame. */
	if (user_mode(frame))
		excluding = info->event == UREGSAMPLE_EVENT_TRACEPOINT ?
				    0 :
				    UREGSAMPLE_CONFIG_KERNEL_ONLY;
	return !(info->config_flags & excluding) &&
	       urs_sampling_wants(sampler->sampling, current, sampler->cpu);
}

/* The driver loads the counter from this field, as it does for a frequency. */
static void vary_period(struct urs_overflow *overflow, struct perf_event *event)
{
	u64 mean = overflow->sampler->sampling->info.period;
	u64 index;

	/* A period of 1 means something else to Intel's driver. */
	if (!overflow->seed || event->attr.precise_ip || mean < 4 ||
	    mean > S64_MAX / 2)
		return;
	index = local64_inc_return(&overflow->count);
	event->hw.sample_period =
		mean - mean / 2 +
		urs_gaps_draw(index, mean / 2 * 2 + 1, overflow->seed);
}

/* NMI or hard interrupt. */
void urs_overflow_hardware(struct perf_event *event,
			   struct perf_sample_data *data, struct pt_regs *frame)
{
	struct urs_overflow *overflow = event->overflow_handler_context;
	u32 sample_flags = 0;
	unsigned long flags;
	u64 period;

	/* A PMU outside the cores may interrupt another CPU than the event's. */
	if (overflow->sampler->cpu != smp_processor_id())
		return;
	local_irq_save(flags);
	note_throttling(overflow, event);
	vary_period(overflow, event);
	period = urs_weight_of(&overflow->weight, event, data->period,
			       &sample_flags);
	if (period && wants_sample(overflow->sampler, frame)) {
		stage(overflow, event, frame, period, sample_flags);
		irq_work_queue(&overflow->work);
	}
	local_irq_restore(flags);
}

/*
 * A kprobe's breakpoint counts as an NMI, and may lie on the way to the irq_work
 * that it queues. A limit for each jiffy ends that loop.
 */
static void stage_software(struct urs_overflow *overflow,
			   struct perf_event *event, struct pt_regs *frame,
			   u64 period)
{
	if (time_after(jiffies, overflow->jiffy)) {
		overflow->jiffy = jiffies;
		overflow->staged_in_jiffy = 0;
	}
	if (overflow->staged_in_jiffy >
	    overflow->sampler->sampling->info.max_rate / HZ) {
		add_overrun(overflow, period);
		return;
	}
	overflow->staged_in_jiffy++;
	stage(overflow, event, frame, period, 0);
	irq_work_queue(&overflow->work);
}

/* The weight of a software event, or 0 if it falls between two samples. */
static u64 software_weight(struct urs_overflow *overflow,
			   struct perf_event *event, u64 amount)
{
	u64 period = overflow->sampler->sampling->info.period;

	if (!(event->attr.sample_type & PERF_SAMPLE_PERIOD) || period == 1)
		return amount;
	if (!urs_gaps_is_due(local64_inc_return(&overflow->count) - 1, period,
			     overflow->seed))
		return 0;
	return amount * period;
}

/* Any context, under any lock, with preemption off. */
void urs_overflow_software(struct perf_event *event,
			   struct perf_sample_data *data, struct pt_regs *frame)
{
	struct urs_overflow *overflow;
	unsigned long flags;
	u64 period = 0;

	/* Nothing keeps the session alive for a tracepoint in the idle loop. */
	if (!rcu_is_watching() || urs_capture_is_running())
		return;
	overflow = event->overflow_handler_context;
	local_irq_save(flags);
	urs_capture_begin();
	note_throttling(overflow, event);
	if (wants_sample(overflow->sampler, frame))
		period = software_weight(overflow, event, data->period);
	if (period && in_nmi())
		stage_software(overflow, event, frame, period);
	else if (period)
		urs_sample_event(overflow->sampler, frame, period);
	urs_capture_end();
	local_irq_restore(flags);
}

void urs_overflow_init(struct urs_overflow *overflow,
		       struct urs_sampler *sampler)
{
	overflow->sampler = sampler;
	overflow->seed = urs_gaps_seed(&sampler->sampling->info);
	overflow->jiffy = jiffies;
	overflow->work = IRQ_WORK_INIT_HARD(on_interrupt);
}

void urs_overflow_flush(struct urs_overflow *overflow)
{
	irq_work_sync(&overflow->work);
	local_irq_disable();
	urs_capture_begin();
	report_overruns_and_throttles(overflow);
	urs_capture_end();
	local_irq_enable();
}
