// SPDX-License-Identifier: GPL-2.0
/*
 * The waker is sampled at once, in the sched_waking tracepoint, as any other
 * tracepoint would be. So its record is in a ring before the woken thread can
 * run, and the reader never has to hold a finished wait back for it.
 *
 * Only now can the waker be had, and only the wait's blocked part is known. So at
 * a lowered rate that part is chosen here by its length, and the SWITCH_IN says
 * how often it counts: not at all if the waker was passed over.
 */
#include <linux/err.h>
#include <linux/interrupt.h>
#include <linux/percpu.h>
#include <linux/slab.h>
#include <trace/events/irq.h>

#include "capture/sample.h"
#include "events/wakers.h"

/* Shorter blocked parts get the chance of this one, which bounds their counts. */
#define LEAST_LENGTH_NS (10ULL * NSEC_PER_USEC)
/* NET_RX has been raised by an interrupt, or by more than one task. */
#define NO_SINGLE_SENDER ERR_PTR(-ESRCH)

struct urs_waker_cpu {
	/* The last waker's sample. Tasks are only compared. */
	struct task_struct *task; /* NULL once the CPU has changed task */
	u64 time;
	u8 user;
	u16 depth;
	unsigned long chain[UREGSAMPLE_MAX_CHAIN];
	/* Interrupts have been off since that sample; @interrupt clears this. */
	bool is_current;
	struct irq_work interrupt;

	/* Who has raised NET_RX since it last began, and whom it runs for now. */
	struct task_struct *next_sender;
	struct task_struct *sender;
};

/*
 * A packet for this machine is received in a softirq, which the sender itself
 * runs before its system call returns. Then the sender is the waker.
 */
static bool current_is_waker(const struct urs_waker_cpu *cpu)
{
	return in_task() || (!hardirq_count() && cpu->sender == current);
}

/* Any context but NMI; interrupts are off. */
static void on_softirq_raise(void *data, unsigned int number)
{
	struct urs_wakers *wakers = data;
	struct urs_waker_cpu *cpu = raw_cpu_ptr(wakers->cpus);
	bool is_alone;

	if (number != NET_RX_SOFTIRQ)
		return;
	is_alone = current_is_waker(cpu) &&
		   (!cpu->next_sender || cpu->next_sender == current);
	WRITE_ONCE(cpu->next_sender, is_alone ? current : NO_SINGLE_SENDER);
}

/* In a softirq, before its handler. */
static void on_softirq_entry(void *data, unsigned int number)
{
	struct urs_wakers *wakers = data;
	struct urs_waker_cpu *cpu = raw_cpu_ptr(wakers->cpus);

	cpu->sender = number == NET_RX_SOFTIRQ ? xchg(&cpu->next_sender, NULL) :
						 NULL;
}

/* Hard interrupt. */
static void on_interrupt(struct irq_work *work)
{
	container_of(work, struct urs_waker_cpu, interrupt)->is_current = false;
}

void urs_wakers_on_switch(struct urs_wakers *wakers)
{
	if (wakers->cpus)
		this_cpu_ptr(wakers->cpus)->task = NULL;
}

/* The interrupted task has no part in the wake-up, so nothing of it is given. */
static void make_anonymous(struct urs_snapshot *snapshot)
{
	struct uregsample_sample *sample = &snapshot->sample;
	u16 *depth = &sample->chain[UREGSAMPLE_CONTEXT_KERNEL];
	struct pt_regs *frame = *depth ? urs_arch_interrupt_frame() : NULL;
	unsigned int i;

	snapshot->task = NULL;
	sample->user = UREGSAMPLE_USER_INTERRUPT;
	sample->pid = 0;
	sample->tid = 0;
	sample->cgroup = 0;
	sample->flags &= ~UREGSAMPLE_SAMPLE_GUEST;
	memset(sample->comm, 0, sizeof(sample->comm));
	for (i = 0; frame && i < *depth; i++) {
		if (snapshot->chain[i] == instruction_pointer(frame)) {
			*depth = i;
			sample->flags &= ~UREGSAMPLE_SAMPLE_CHAIN_CUT;
		}
	}
}

/* How many of the outer kernel frames are those of the last sample. */
static u16 count_common_frames(const struct urs_waker_cpu *cpu,
			       const struct urs_snapshot *snapshot)
{
	u16 depth = snapshot->sample.chain[UREGSAMPLE_CONTEXT_KERNEL];
	u16 common = 0;

	while (common < min(depth, cpu->depth) &&
	       snapshot->chain[depth - 1 - common] ==
		       cpu->chain[cpu->depth - 1 - common])
		common++;
	return common;
}

/*
 * Returns whether the last sample serves this wake-up too. A wait queue calls a
 * different function for each kind of waiter. If a task's wake-ups differ so, the
 * next sample gets only the frames that they have in common, and serves them all.
 * An interrupt's sample copies no stack, and keeps its frames.
 */
static bool share_last_sample(const struct urs_waker_cpu *cpu,
			      struct urs_snapshot *snapshot)
{
	u16 *depth = &snapshot->sample.chain[UREGSAMPLE_CONTEXT_KERNEL];
	u16 common = count_common_frames(cpu, snapshot);

	if (!snapshot->task)
		return common == cpu->depth && common == *depth;
	if (common == cpu->depth)
		return true;
	snapshot->chain += *depth - common;
	*depth = common;
	return false;
}

/*
 * wake_up_all() wakes any number of threads with interrupts off. The user's stack
 * cannot change meanwhile, so they share a sample. An irq_work tells when that
 * time is over. It is queued only for a waker's second wake-up, which spares a
 * single one the interrupt.
 *
 * Returns whether the CPU's last waker's sample now describes this waker.
 */
static bool sample_waker(struct urs_waker_cpu *cpu, struct urs_sampler *sampler)
{
	struct urs_snapshot *snapshot = &sampler->snapshot;

	urs_snapshot_init(snapshot, sampler->sampling, current,
			  UREGSAMPLE_KIND_WAKER);
	urs_snapshot_add_caller(snapshot, sampler->sampling);
	if (!current_is_waker(cpu))
		make_anonymous(snapshot);
	if (cpu->task != current || cpu->user != snapshot->sample.user) {
		cpu->is_current = false;
	} else if (!cpu->is_current) {
		cpu->is_current = true;
		irq_work_queue(&cpu->interrupt);
	} else if (share_last_sample(cpu, snapshot)) {
		return true;
	}
	cpu->task = urs_sample_write(sampler, snapshot) ? current : NULL;
	cpu->time = sampler->channel->time;
	cpu->user = snapshot->sample.user;
	cpu->depth = snapshot->sample.chain[UREGSAMPLE_CONTEXT_KERNEL];
	if (cpu->depth)
		memcpy(cpu->chain, snapshot->chain,
		       cpu->depth * sizeof(*cpu->chain));
	return cpu->task;
}

/* Returns the record's time, which another writer to its ring may have advanced. */
static u64 write_wakeup(struct urs_sampler *sampler, struct task_struct *task,
			u64 waker_time)
{
	struct pid_namespace *pid_ns = sampler->sampling->pid_ns;
	struct urs_channel *channel = sampler->channel;
	struct uregsample_wakeup record = {
		.pid = task_tgid_nr_ns(task, pid_ns),
		.tid = task_pid_nr_ns(task, pid_ns),
		.waker_time = waker_time,
	};

	/* Then the wait has lost its waker, as if the sample had not fitted. */
	if (!urs_channel_write(channel, UREGSAMPLE_RECORD_WAKEUP, &record,
			       sizeof(record))) {
		channel->stats.taken++;
		urs_channel_lose(channel, urs_channel_loss_cause(channel), 1,
				 0);
	}
	return channel->time;
}

/* How long @pid has been blocked. Returns false if its waker is not wanted. */
static bool find_length(const struct urs_open_waits *waits, pid_t pid, u64 now,
			u64 *length)
{
	u64 wait = urs_wait_peek(waits->noted, pid);

	if (!wait) {
		if (!test_bit(pid, waits->sampled))
			return false;
		wait = urs_wait_peek(waits->blocked, pid);
	}
	/* As URS_WAIT_IS_COUNT, the bit marks a wait that is woken already. */
	if (wait & URS_WAIT_PREEMPTED)
		return false;
	/* A wait without an entry was sampled as it slept, so it is a long one. */
	*length = wait ? urs_wait_length(wait, now) : U64_MAX;
	return *length >= waits->sampling->info.min_block_ns;
}

u64 urs_wakers_on_waking(struct urs_wakers *wakers, struct task_struct *task,
			 u64 now)
{
	struct urs_open_waits *waits = wakers->waits;
	struct urs_waker_cpu *cpu;
	struct urs_sampler *sampler;
	u64 length;
	u32 count;

	/* The sample path itself wakes readers and workers. */
	if (!wakers->cpus || urs_capture_is_running() || in_nmi())
		return now;
	sampler = waits->sampling->samplers[smp_processor_id()];
	if (!sampler || !find_length(waits, task->pid, now, &length))
		return now;
	cpu = this_cpu_ptr(wakers->cpus);
	urs_capture_begin();
	urs_channel_update_time(sampler->channel);
	count = urs_sample_admit_wait(sampler, max(length, LEAST_LENGTH_NS));
	/* With no room for its count, the wait counts once and has no waker. */
	if (count != 1 &&
	    !urs_wait_note(waits->blocked, task->pid, count, URS_WAIT_IS_COUNT))
		count = 0;
	if (count) {
		bool has_waker = sample_waker(cpu, sampler);

		urs_sample_charge(sampler, UREGSAMPLE_KIND_OFF_CPU);
		if (has_waker)
			now = write_wakeup(sampler, task, cpu->time);
	}
	urs_capture_end();
	return now;
}

int urs_wakers_init(struct urs_wakers *wakers, struct urs_open_waits *waits)
{
	unsigned int cpu;
	int err;

	wakers->waits = waits;
	if (!(waits->sampling->info.config_flags & UREGSAMPLE_CONFIG_WAKERS))
		return 0;
	waits->blocked = kvzalloc(sizeof(*waits->blocked), GFP_KERNEL);
	if (!waits->blocked)
		return -ENOMEM;
	wakers->cpus = alloc_percpu(struct urs_waker_cpu);
	if (!wakers->cpus)
		return -ENOMEM;
	for_each_possible_cpu(cpu)
		per_cpu_ptr(wakers->cpus, cpu)->interrupt =
			IRQ_WORK_INIT_HARD(on_interrupt);
	err = urs_hook_attach(&wakers->entry_hook, softirq_entry,
			      on_softirq_entry, wakers);
	if (err)
		return err;
	return urs_hook_attach(&wakers->raise_hook, softirq_raise,
			       on_softirq_raise, wakers);
}

void urs_wakers_detach(struct urs_wakers *wakers)
{
	urs_hook_detach(&wakers->raise_hook);
	urs_hook_detach(&wakers->entry_hook);
}

void urs_wakers_free(struct urs_wakers *wakers)
{
	unsigned int cpu;

	if (wakers->cpus) {
		for_each_possible_cpu(cpu)
			irq_work_sync(
				&per_cpu_ptr(wakers->cpus, cpu)->interrupt);
	}
	free_percpu(wakers->cpus);
	kvfree(wakers->waits->blocked);
}
