// SPDX-License-Identifier: GPL-2.0
/*
 * Waits, from the sched_switch and sched_waking tracepoints.
 *
 * A thread's registers and stack are the same all through a wait, so its sample
 * can be taken at either end. While all waits are sampled, that is at switch-out.
 * With min_block_ns, or UNBIASED at a lowered rate, the choice depends on the
 * length. Then switch-out notes the time, and switch-in takes the sample.
 */
#include <linux/percpu.h>
#include <linux/slab.h>
#include <linux/timekeeping.h>
#include <trace/events/sched.h>

#include "base/hook.h"
#include "base/pid_bitmap.h"
#include "capture/sample.h"
#include "events/long_waits.h"
#include "events/trigger.h"
#include "events/wakers.h"

/* The tracepoint runs in the old task. This samples the new one, right after. */
struct deferred_sample {
	struct irq_work work;
	struct urs_sampler *sampler;
	u64 end;
	u64 length;
	struct urs_wakeup_info wakeup;
	u32 count; /* 0 unless a sample is pending */
	bool preempted;
};

struct off_cpu {
	struct urs_trigger trigger;
	struct urs_hook switch_hook;
	struct urs_hook waking_hook;
	struct urs_open_waits waits;
	struct urs_wakers wakers;
	struct urs_long_waits long_waits;
	struct deferred_sample __percpu *deferred;
};

static struct off_cpu *to_off_cpu(struct urs_trigger *trigger)
{
	return container_of(trigger, struct off_cpu, trigger);
}

/* In the task whose wait has ended, perhaps in an interrupt of it. */
static void take_deferred_sample(struct deferred_sample *deferred,
				 bool interrupted)
{
	struct urs_sampler *sampler = deferred->sampler;
	struct urs_snapshot *snapshot;

	if (!deferred->count)
		return;
	snapshot = urs_wait_snapshot(sampler, current, deferred->preempted);
	snapshot->sample.period = deferred->length;
	snapshot->sample.count = deferred->count;
	deferred->count = 0;
	if (interrupted)
		urs_snapshot_add_frame(snapshot, sampler->sampling,
				       urs_arch_interrupt_frame());
	else
		urs_snapshot_add_caller(snapshot, sampler->sampling);
	if (urs_sample_take(sampler, snapshot))
		urs_wait_write_switch_in(sampler, current, deferred->wakeup,
					 deferred->end);
}

/* Hard interrupt, as soon as the scheduler allows one. */
static void on_interrupt(struct irq_work *work)
{
	urs_capture_begin();
	take_deferred_sample(container_of(work, struct deferred_sample, work),
			     true);
	urs_capture_end();
}

static void forget_wakeup(struct urs_open_waits *waits, pid_t pid)
{
	urs_wait_claim(waits->wakeups, pid);
	if (waits->blocked)
		urs_wait_claim(waits->blocked, pid);
}

/* The bit is set first, so that a waker who comes meanwhile finds the wait. */
static void sample_switch_out(struct urs_open_waits *waits,
			      struct urs_sampler *sampler, bool preempted)
{
	struct urs_snapshot *snapshot;
	u64 no_weight = 0;
	u32 count =
		urs_sample_admit(sampler, UREGSAMPLE_KIND_OFF_CPU, &no_weight);

	if (!count)
		return;
	if (waits->blocked && !preempted)
		urs_wait_note(waits->blocked, current->pid,
			      sampler->channel->time, 0);
	set_bit(current->pid, waits->sampled);
	snapshot = urs_wait_snapshot(sampler, current, preempted);
	snapshot->sample.count = count;
	urs_snapshot_add_caller(snapshot, sampler->sampling);
	if (!urs_sample_take(sampler, snapshot))
		clear_bit(current->pid, waits->sampled);
}

static void switch_out(struct off_cpu *off_cpu, struct urs_sampler *sampler,
		       bool preempted)
{
	const struct urs_sampling *sampling = sampler->sampling;
	struct urs_open_waits *waits = &off_cpu->waits;

	/* The task may leave the CPU again before the interrupt has come. */
	take_deferred_sample(this_cpu_ptr(off_cpu->deferred), false);

	/* A visit to sleepers may have raced with the task's last switch-in. */
	urs_wait_claim(waits->noted, current->pid);

	if (!urs_sampling_wants(sampling, current, sampler->cpu) ||
	    !current->mm || (current->flags & (PF_KTHREAD | PF_EXITING)) ||
	    !urs_sampling_has_tid(sampling, current)) {
		forget_wakeup(waits, current->pid);
		return;
	}
	/* A task that blocks keeps its last wake-up, which may be this wait's. */
	if (preempted)
		forget_wakeup(waits, current->pid);
	else if (waits->blocked)
		urs_wait_claim(waits->blocked, current->pid);
	if ((sampling->info.min_block_ns ||
	     urs_sample_thins_waits_by_length(sampler)) &&
	    urs_wait_note(waits->noted, current->pid, ktime_get_mono_fast_ns(),
			  preempted ? URS_WAIT_PREEMPTED : 0))
		return;
	sample_switch_out(waits, sampler, preempted);
}

/* The weight of a wait of @length that ends @now, if its sample counts once. */
static u64 weigh(u64 length, u64 now, struct urs_wakeup_info wakeup)
{
	u64 runnable = min(length, now - wakeup.time);

	return (length - runnable) * wakeup.blocked_count + runnable;
}

static void end_wait(struct off_cpu *off_cpu, struct urs_sampler *sampler,
		     struct task_struct *task)
{
	struct deferred_sample *deferred = this_cpu_ptr(off_cpu->deferred);
	u64 wait = urs_wait_claim(off_cpu->waits.noted, task->pid);
	bool is_sampled = test_bit(task->pid, off_cpu->waits.sampled);
	struct urs_wakeup_info wakeup;
	u64 now, length;

	if (!wait && !is_sampled)
		return;
	now = urs_channel_update_time(sampler->channel);
	wakeup = urs_wakeup_info_peek(&off_cpu->waits, task->pid, now);
	if (is_sampled) {
		clear_bit(task->pid, off_cpu->waits.sampled);
		urs_wait_write_switch_in(sampler, task, wakeup, 0);
	}
	/* Both are set if the bit is left from a visit that raced with a wake-up. */
	if (!wait)
		return;
	length = urs_wait_length(wait, now);
	if (length < sampler->sampling->info.min_block_ns)
		return;
	deferred->count =
		urs_sample_admit_wait(sampler, weigh(length, now, wakeup));
	if (!deferred->count)
		return;
	deferred->sampler = sampler;
	deferred->end = now;
	deferred->length = length;
	deferred->wakeup = wakeup;
	deferred->preempted = wait & URS_WAIT_PREEMPTED;
	irq_work_queue(&deferred->work);
}

/* In @prev; interrupts are off and the run queue is locked; never wakes. */
static void on_switch(void *data, bool preempt, struct task_struct *prev,
		      struct task_struct *next URS_AND_PREV_STATE)
{
	struct off_cpu *off_cpu = data;
	struct urs_sampler *sampler =
		off_cpu->waits.sampling->samplers[smp_processor_id()];

	if (!sampler)
		return;
	urs_capture_begin();
	switch_out(off_cpu, sampler, preempt || task_is_running(prev));
	end_wait(off_cpu, sampler, next);
	forget_wakeup(&off_cpu->waits, next->pid);
	urs_wakers_on_switch(&off_cpu->wakers);
	urs_capture_end();
}

/*
 * In the waker, in any context, once for each wait. @task may not have left its
 * CPU yet, so the time is noted whether or not a wait is open. If @task is
 * current there is no wait, and no lock is held.
 */
static void on_waking(void *data, struct task_struct *task)
{
	struct off_cpu *off_cpu = data;
	struct urs_open_waits *waits = &off_cpu->waits;
	u64 now;

	if (task == current ||
	    (!test_bit(task->pid, waits->sampled) &&
	     !urs_wait_peek(waits->noted, task->pid) &&
	     (!task->mm ||
	      !urs_sampling_wants(waits->sampling, task, task_cpu(task)))))
		return;
	now = urs_wakers_on_waking(&off_cpu->wakers, task,
				   ktime_get_mono_fast_ns());
	urs_wait_note(waits->wakeups, task->pid, now, 0);
}

static int off_cpu_start(struct urs_trigger *trigger)
{
	return urs_long_waits_start(&to_off_cpu(trigger)->long_waits);
}

static void off_cpu_drain(struct urs_trigger *trigger)
{
	urs_long_waits_drain(&to_off_cpu(trigger)->long_waits);
}

static void off_cpu_detach(struct urs_trigger *trigger)
{
	struct off_cpu *off_cpu = to_off_cpu(trigger);

	urs_long_waits_cancel(&off_cpu->long_waits);
	urs_hook_detach(&off_cpu->switch_hook);
	urs_hook_detach(&off_cpu->waking_hook);
	urs_wakers_detach(&off_cpu->wakers);
}

static void off_cpu_destroy(struct urs_trigger *trigger)
{
	struct off_cpu *off_cpu = to_off_cpu(trigger);
	unsigned int cpu;

	if (off_cpu->deferred) {
		for_each_possible_cpu(cpu)
			irq_work_sync(
				&per_cpu_ptr(off_cpu->deferred, cpu)->work);
	}
	free_percpu(off_cpu->deferred);
	urs_wakers_free(&off_cpu->wakers);
	kvfree(off_cpu->waits.wakeups);
	kvfree(off_cpu->waits.noted);
	kvfree(off_cpu->waits.sampled);
	kfree(off_cpu);
}

static const struct urs_trigger_ops off_cpu_ops = {
	.start = off_cpu_start,
	.drain = off_cpu_drain,
	.detach = off_cpu_detach,
	.destroy = off_cpu_destroy,
};

int urs_off_cpu_create(struct urs_sampling *sampling,
		       struct urs_trigger **trigger)
{
	struct off_cpu *off_cpu = kzalloc(sizeof(*off_cpu), GFP_KERNEL);
	struct urs_open_waits *waits;
	unsigned int cpu;
	int err;

	if (!off_cpu)
		return -ENOMEM;
	waits = &off_cpu->waits;
	waits->sampling = sampling;
	urs_long_waits_init(&off_cpu->long_waits, waits);
	off_cpu->trigger = (struct urs_trigger){ &off_cpu_ops, sampling };
	*trigger = &off_cpu->trigger;

	err = urs_wakers_init(&off_cpu->wakers, waits);
	if (err)
		return err;
	off_cpu->deferred = alloc_percpu(struct deferred_sample);
	if (!off_cpu->deferred)
		return -ENOMEM;
	for_each_possible_cpu(cpu)
		per_cpu_ptr(off_cpu->deferred, cpu)->work =
			IRQ_WORK_INIT_HARD(on_interrupt);
	waits->sampled = urs_pid_bitmap_alloc();
	waits->noted = kvzalloc(sizeof(*waits->noted), GFP_KERNEL);
	waits->wakeups = kvzalloc(sizeof(*waits->wakeups), GFP_KERNEL);
	if (!waits->sampled || !waits->noted || !waits->wakeups)
		return -ENOMEM;
	err = urs_hook_attach(&off_cpu->switch_hook, sched_switch, on_switch,
			      off_cpu);
	return err   ?:
		       urs_hook_attach(&off_cpu->waking_hook, sched_waking,
				       on_waking, off_cpu);
}
