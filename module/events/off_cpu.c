// SPDX-License-Identifier: GPL-2.0
/*
 * Waits, from the sched_switch tracepoint.
 *
 * A thread's registers and stack are the same all through a wait, so its sample
 * can be taken at either end. Without min_block_ns that is at switch-out. With
 * it, switch-out only notes the time, and the few waits that prove long enough
 * are sampled at switch-in. Threads that are asleep at START or STOP are
 * sampled by a kernel thread: see sleepers.c.
 */
#include <linux/percpu.h>
#include <linux/slab.h>
#include <linux/timekeeping.h>
#include <trace/events/sched.h>

#include "base/hook.h"
#include "base/pid_bitmap.h"
#include "capture/sample.h"
#include "events/sleepers.h"
#include "events/trigger.h"
#include "events/wait_table.h"

/* The tracepoint runs in the old task. This samples the new one, right after. */
struct deferred_sample {
	struct irq_work work;
	struct urs_sampler *sampler;
	u64 wait;
	bool pending;
};

struct off_cpu {
	struct urs_trigger trigger;
	struct urs_hook hook;
	unsigned long *sampled; /* by pid: the reader awaits a SWITCH_IN */
	struct urs_wait_table *waits; /* only with min_block_ns */
	struct deferred_sample __percpu *deferred;
};

static struct off_cpu *to_off_cpu(struct urs_trigger *trigger)
{
	return container_of(trigger, struct off_cpu, trigger);
}

static struct urs_snapshot *begin_snapshot(struct urs_sampler *sampler,
					   struct task_struct *task,
					   bool preempted)
{
	struct urs_snapshot *snapshot = &sampler->snapshot;

	urs_snapshot_init(snapshot, sampler->sampling, task,
			  UREGSAMPLE_KIND_OFF_CPU);
	if (preempted)
		snapshot->sample.flags |= UREGSAMPLE_SAMPLE_PREEMPTED;
	return snapshot;
}

/* As begin_snapshot() for current, or NULL if the governor skips this wait. */
static struct urs_snapshot *admit_snapshot(struct urs_sampler *sampler,
					   bool preempted)
{
	u64 no_weight = 0;
	u32 count =
		urs_sample_admit(sampler, UREGSAMPLE_KIND_OFF_CPU, &no_weight);
	struct urs_snapshot *snapshot;

	if (!count)
		return NULL;
	snapshot = begin_snapshot(sampler, current, preempted);
	snapshot->sample.count = count;
	return snapshot;
}

static void write_switch_in(struct urs_sampler *sampler,
			    struct task_struct *task)
{
	struct pid_namespace *pid_ns = sampler->sampling->pid_ns;
	struct uregsample_switch_in record = {
		.pid = task_tgid_nr_ns(task, pid_ns),
		.tid = task_pid_nr_ns(task, pid_ns),
	};

	if (!urs_channel_write(sampler->channel, UREGSAMPLE_RECORD_SWITCH_IN,
			       &record, sizeof(record)))
		urs_channel_lose_switch_in(sampler->channel);
}

/* In the task whose wait has ended, perhaps in an interrupt of it. */
static void take_deferred_sample(struct deferred_sample *deferred,
				 bool interrupted)
{
	struct urs_sampler *sampler = deferred->sampler;
	struct urs_snapshot *snapshot;

	if (!deferred->pending)
		return;
	deferred->pending = false;
	snapshot = admit_snapshot(sampler, deferred->wait & URS_WAIT_PREEMPTED);
	if (!snapshot)
		return;
	snapshot->sample.period =
		urs_wait_length(deferred->wait, sampler->channel->time);
	if (interrupted)
		urs_snapshot_add_frame(snapshot, sampler->sampling,
				       urs_arch_interrupt_frame());
	else
		urs_snapshot_add_caller(snapshot, sampler->sampling);
	if (urs_sample_take(sampler, snapshot))
		write_switch_in(sampler, current);
}

/* Hard interrupt, as soon as the scheduler allows one. */
static void on_interrupt(struct irq_work *work)
{
	urs_capture_begin();
	take_deferred_sample(container_of(work, struct deferred_sample, work),
			     true);
	urs_capture_end();
}

static void switch_out(struct off_cpu *off_cpu, struct urs_sampler *sampler,
		       bool preempted)
{
	struct urs_snapshot *snapshot;

	/* The task may leave the CPU again before the interrupt has come. */
	take_deferred_sample(this_cpu_ptr(off_cpu->deferred), false);

	if (!urs_sampling_wants(sampler->sampling, current, sampler->cpu))
		return;
	if (!current->mm || (current->flags & (PF_KTHREAD | PF_EXITING)) ||
	    !urs_sampling_has_tid(sampler->sampling, current)) {
		if (off_cpu->waits)
			urs_wait_claim(off_cpu->waits, current->pid);
		return;
	}
	if (off_cpu->waits &&
	    urs_wait_note(off_cpu->waits, current->pid,
			  ktime_get_mono_fast_ns(), preempted))
		return;
	snapshot = admit_snapshot(sampler, preempted);
	if (!snapshot)
		return;
	urs_snapshot_add_caller(snapshot, sampler->sampling);
	if (urs_sample_take(sampler, snapshot))
		set_bit(current->pid, off_cpu->sampled);
}

static void switch_in(struct off_cpu *off_cpu, struct urs_sampler *sampler,
		      struct task_struct *task)
{
	u64 wait = off_cpu->waits ? urs_wait_claim(off_cpu->waits, task->pid) :
				    0;
	struct deferred_sample *deferred = this_cpu_ptr(off_cpu->deferred);

	if (test_bit(task->pid, off_cpu->sampled)) {
		clear_bit(task->pid, off_cpu->sampled);
		urs_channel_update_time(sampler->channel);
		write_switch_in(sampler, task);
	} else if (wait && urs_wait_length(wait, ktime_get_mono_fast_ns()) >=
				   sampler->sampling->info.min_block_ns) {
		deferred->sampler = sampler;
		deferred->pending = true;
		deferred->wait = wait;
		irq_work_queue(&deferred->work);
	}
}

/* In @prev; interrupts are off and the run queue is locked; never wakes. */
static void on_switch(void *data, bool preempt, struct task_struct *prev,
		      struct task_struct *next URS_AND_PREV_STATE)
{
	struct off_cpu *off_cpu = data;
	const struct urs_sampling *sampling = off_cpu->trigger.sampling;
	struct urs_sampler *sampler = sampling->samplers[smp_processor_id()];

	if (!sampler)
		return;
	urs_capture_begin();
	switch_out(off_cpu, sampler, preempt || task_is_running(prev));
	switch_in(off_cpu, sampler, next);
	urs_capture_end();
}

/*
 * The bit is set first, so that a switch-in cannot be missed. If the task wakes
 * meanwhile there is no sample, and at worst a SWITCH_IN that ends nothing.
 */
static void sample_sleeper(struct off_cpu *off_cpu, struct urs_sampler *sampler,
			   struct task_struct *task, u64 wait)
{
	struct urs_snapshot *snapshot =
		begin_snapshot(sampler, task, wait & URS_WAIT_PREEMPTED);
	u64 now = urs_channel_update_time(sampler->channel);

	if (!urs_snapshot_add_sleeper(snapshot, sampler->sampling) ||
	    test_and_set_bit(task->pid, off_cpu->sampled))
		return;
	if (wait)
		snapshot->sample.period = urs_wait_length(wait, now);
	urs_sample_write(sampler, snapshot);
}

static void begin_wait(void *data, struct urs_sampler *sampler,
		       struct task_struct *task)
{
	struct off_cpu *off_cpu = data;
	struct urs_wait_table *waits = off_cpu->waits;

	if (task_is_running(task))
		return;
	if (waits &&
	    (urs_wait_peek(waits, task->pid) ||
	     urs_wait_note(waits, task->pid, ktime_get_mono_fast_ns(), false)))
		return;
	sample_sleeper(off_cpu, sampler, task, 0);
}

static void end_wait(void *data, struct urs_sampler *sampler,
		     struct task_struct *task)
{
	struct off_cpu *off_cpu = data;
	u64 wait = urs_wait_claim(off_cpu->waits, task->pid);

	if (wait && urs_wait_length(wait, ktime_get_mono_fast_ns()) >=
			    sampler->sampling->info.min_block_ns)
		sample_sleeper(off_cpu, sampler, task, wait);
}

static int off_cpu_start(struct urs_trigger *trigger)
{
	return urs_sleepers_visit(trigger->sampling, begin_wait,
				  to_off_cpu(trigger));
}

static void off_cpu_drain(struct urs_trigger *trigger)
{
	struct off_cpu *off_cpu = to_off_cpu(trigger);

	if (off_cpu->waits)
		urs_sleepers_visit(trigger->sampling, end_wait, off_cpu);
}

static void off_cpu_detach(struct urs_trigger *trigger)
{
	urs_hook_detach(&to_off_cpu(trigger)->hook);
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
	kvfree(off_cpu->waits);
	kvfree(off_cpu->sampled);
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
	unsigned int cpu;

	if (!off_cpu)
		return -ENOMEM;
	off_cpu->trigger = (struct urs_trigger){ &off_cpu_ops, sampling };
	*trigger = &off_cpu->trigger;

	off_cpu->deferred = alloc_percpu(struct deferred_sample);
	if (!off_cpu->deferred)
		return -ENOMEM;
	for_each_possible_cpu(cpu)
		per_cpu_ptr(off_cpu->deferred, cpu)->work =
			IRQ_WORK_INIT_HARD(on_interrupt);
	off_cpu->sampled = urs_pid_bitmap_alloc();
	if (!off_cpu->sampled)
		return -ENOMEM;
	if (sampling->info.min_block_ns) {
		off_cpu->waits = kvzalloc(sizeof(*off_cpu->waits), GFP_KERNEL);
		if (!off_cpu->waits)
			return -ENOMEM;
	}
	return urs_hook_attach(&off_cpu->hook, sched_switch, on_switch,
			       off_cpu);
}
