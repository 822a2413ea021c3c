// SPDX-License-Identifier: GPL-2.0
/*
 * Thousands of sleepers do not fit into the rings at once, and START cannot wait
 * for the reader, who is probably its caller. So START notes the waits that find
 * no room, and a worker samples them as the reader catches up. It also samples
 * any other noted wait after some seconds, as a reader that cuts its recording
 * into periods must know of a wait before that ends.
 */
#include <linux/timekeeping.h>

#include "capture/sample.h"
#include "events/long_waits.h"
#include "events/sleepers.h"

/* Leaves other samples some room before their rate is lowered. */
#define MAX_FILL (URS_FILL_FULL / 3)
#define RETRY_JIFFIES (HZ / 50)
/* If the last visit found no room at all. */
#define SLOW_RETRY_JIFFIES (HZ / 4)
#define CHECK_JIFFIES HZ
/* Not sooner: on some kernels the sample of a sleeper has no kernel frames. */
#define LONG_WAIT_NS (4 * NSEC_PER_SEC)

/*
 * The bit is set first, so that a switch-in cannot be missed. If the task wakes
 * meanwhile there is no sample, and at worst a SWITCH_IN that ends nothing.
 */
static void sample_sleeper(struct urs_open_waits *waits,
			   struct urs_sampler *sampler,
			   struct task_struct *task, u64 wait)
{
	struct urs_snapshot *snapshot =
		urs_wait_snapshot(sampler, task, wait & URS_WAIT_PREEMPTED);
	u64 now = urs_channel_update_time(sampler->channel);

	if (wait)
		snapshot->sample.period = urs_wait_length(wait, now);
	if (urs_snapshot_add_sleeper(snapshot, sampler->sampling) &&
	    !test_and_set_bit(task->pid, waits->sampled))
		urs_sample_write(sampler, snapshot);
	else
		urs_channel_lose_weight(sampler->channel, 0,
					snapshot->sample.period);
}

static bool has_room(const struct urs_sampler *sampler)
{
	return urs_channel_fill(sampler->channel) < MAX_FILL;
}

static void begin_wait(void *data, struct urs_sampler *sampler,
		       struct task_struct *task)
{
	struct urs_open_waits *waits = data;

	if (task_is_running(task) || test_bit(task->pid, waits->sampled) ||
	    urs_wait_peek(waits->noted, task->pid))
		return;
	if ((waits->sampling->info.min_block_ns || !has_room(sampler)) &&
	    urs_wait_note(waits->noted, task->pid, ktime_get_mono_fast_ns(), 0))
		return;
	sample_sleeper(waits, sampler, task, 0);
}

static void end_wait(void *data, struct urs_sampler *sampler,
		     struct task_struct *task)
{
	struct urs_open_waits *waits = data;
	u64 wait = urs_wait_claim(waits->noted, task->pid);

	if (wait && urs_wait_length(wait, ktime_get_mono_fast_ns()) >=
			    waits->sampling->info.min_block_ns)
		sample_sleeper(waits, sampler, task, wait);
}

/* Whether @task has been woken, and still waits for a CPU. */
static bool is_woken(struct urs_open_waits *waits, struct task_struct *task)
{
	return task_is_running(task) &&
	       urs_wait_peek(waits->wakeups, task->pid);
}

static bool needs_last_visit(void *data, struct task_struct *task)
{
	struct urs_open_waits *waits = data;

	return urs_wait_peek(waits->noted, task->pid) || is_woken(waits, task);
}

/* Only a SWITCH_IN can tell the reader which part of a wait was runnable. */
static void end_wait_at_stop(void *data, struct urs_sampler *sampler,
			     struct task_struct *task)
{
	struct urs_open_waits *waits = data;
	struct urs_wakeup_info wakeup;

	end_wait(waits, sampler, task);
	if (!is_woken(waits, task))
		return;
	wakeup = urs_wakeup_info_peek(
		waits, task->pid, urs_channel_update_time(sampler->channel));
	if (wakeup.time && test_and_clear_bit(task->pid, waits->sampled))
		urs_wait_write_switch_in(sampler, task, wakeup, 0);
}

static bool was_open_at_start(const struct urs_long_waits *long_waits, u64 wait)
{
	return urs_wait_length(wait, long_waits->started);
}

static bool is_due(const struct urs_long_waits *long_waits, u64 wait)
{
	u64 length;

	if (!wait)
		return false;
	length = urs_wait_length(wait, long_waits->checked);
	return length >= long_waits->waits->sampling->info.min_block_ns &&
	       (length >= LONG_WAIT_NS || was_open_at_start(long_waits, wait));
}

/* Spares a sleeper the visit while the ring of its last CPU has no room. */
static bool has_due_wait(void *data, struct task_struct *task)
{
	struct urs_long_waits *long_waits = data;
	const struct urs_open_waits *waits = long_waits->waits;
	const struct urs_sampler *sampler =
		waits->sampling->samplers[task_cpu(task)];

	if (!sampler ||
	    !is_due(long_waits, urs_wait_peek(waits->noted, task->pid)))
		return false;
	if (has_room(sampler))
		return true;
	long_waits->has_postponed = true;
	return false;
}

/* Far cheaper than a search through all threads. */
static bool any_wait_is_due(const struct urs_long_waits *long_waits)
{
	const u64 *entries = long_waits->waits->noted->entries;
	unsigned int i;

	for (i = 0; i < URS_WAIT_ENTRIES; i++) {
		if (is_due(long_waits, READ_ONCE(entries[i])))
			return true;
	}
	return false;
}

static void sample_due_wait(void *data, struct urs_sampler *sampler,
			    struct task_struct *task)
{
	struct urs_long_waits *long_waits = data;
	u64 wait = urs_wait_peek(long_waits->waits->noted, task->pid);
	bool is_limited = !was_open_at_start(long_waits, wait);

	if (!is_due(long_waits, wait) ||
	    (is_limited && !urs_governor_keeps_wait(
				   &sampler->governors[UREGSAMPLE_KIND_OFF_CPU],
				   urs_wait_length(wait, long_waits->checked))))
		return;
	if (!has_room(sampler)) {
		long_waits->has_postponed = true;
		return;
	}
	urs_channel_update_time(sampler->channel);
	end_wait(long_waits->waits, sampler, task);
	long_waits->has_sampled = true;
	if (is_limited)
		urs_sample_charge(sampler, UREGSAMPLE_KIND_OFF_CPU);
}

static void check_waits(struct work_struct *work)
{
	struct urs_long_waits *long_waits =
		container_of(work, struct urs_long_waits, check.work);
	unsigned long delay = CHECK_JIFFIES;

	long_waits->has_sampled = false;
	long_waits->has_postponed = false;
	long_waits->checked = ktime_get_mono_fast_ns();
	/* After a failure the waits are still there for the next check. */
	if (any_wait_is_due(long_waits))
		urs_sleepers_visit(long_waits->waits->sampling, has_due_wait,
				   sample_due_wait, long_waits);
	if (long_waits->has_postponed)
		delay = long_waits->has_sampled ? RETRY_JIFFIES :
						  SLOW_RETRY_JIFFIES;
	queue_delayed_work(system_dfl_wq, &long_waits->check, delay);
}

void urs_long_waits_init(struct urs_long_waits *long_waits,
			 struct urs_open_waits *waits)
{
	long_waits->waits = waits;
	INIT_DELAYED_WORK(&long_waits->check, check_waits);
}

int urs_long_waits_start(struct urs_long_waits *long_waits)
{
	struct urs_sampling *sampling = long_waits->waits->sampling;
	int err = urs_sleepers_visit(sampling, NULL, begin_wait,
				     long_waits->waits);

	long_waits->started = ktime_get_mono_fast_ns();
	if (!err)
		queue_delayed_work(system_dfl_wq, &long_waits->check,
				   RETRY_JIFFIES);
	return err;
}

void urs_long_waits_drain(struct urs_long_waits *long_waits)
{
	struct urs_open_waits *waits = long_waits->waits;

	urs_long_waits_cancel(long_waits);
	urs_sleepers_visit(waits->sampling, needs_last_visit, end_wait_at_stop,
			   waits);
}

void urs_long_waits_cancel(struct urs_long_waits *long_waits)
{
	cancel_delayed_work_sync(&long_waits->check);
}
