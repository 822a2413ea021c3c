// SPDX-License-Identifier: GPL-2.0
/*
 * Thousands of sleepers do not fit into the rings at once, and START cannot wait
 * for the reader, who is probably its caller. So START notes the waits that find
 * no room, and a worker samples them as the reader catches up.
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
	struct urs_long_waits *long_waits = data;
	struct urs_open_waits *waits = long_waits->waits;

	if (task_is_running(task) || test_bit(task->pid, waits->sampled) ||
	    urs_wait_peek(waits->noted, task->pid))
		return;
	if ((waits->sampling->info.min_block_ns || !has_room(sampler)) &&
	    urs_wait_note(waits->noted, task->pid, ktime_get_mono_fast_ns(),
			  false))
		long_waits->has_postponed = true;
	else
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

static void retry_wait(void *data, struct urs_sampler *sampler,
		       struct task_struct *task)
{
	struct urs_long_waits *long_waits = data;
	u64 wait = urs_wait_peek(long_waits->waits->noted, task->pid);

	/* A wait that began after START has no length at that time. */
	if (!wait || !urs_wait_length(wait, long_waits->started))
		return;
	if (has_room(sampler)) {
		end_wait(long_waits->waits, sampler, task);
		long_waits->has_sampled = true;
	} else {
		long_waits->has_postponed = true;
	}
}

static void retry(struct work_struct *work)
{
	struct urs_long_waits *long_waits =
		container_of(work, struct urs_long_waits, retry.work);
	struct urs_open_waits *waits = long_waits->waits;
	int err;

	long_waits->has_sampled = false;
	long_waits->has_postponed = false;
	err = urs_sleepers_visit(waits->sampling, waits->noted, retry_wait,
				 long_waits);
	if (err || long_waits->has_postponed)
		queue_delayed_work(system_dfl_wq, &long_waits->retry,
				   long_waits->has_sampled ?
					   RETRY_JIFFIES :
					   SLOW_RETRY_JIFFIES);
}

void urs_long_waits_init(struct urs_long_waits *long_waits,
			 struct urs_open_waits *waits)
{
	long_waits->waits = waits;
	INIT_DELAYED_WORK(&long_waits->retry, retry);
}

int urs_long_waits_start(struct urs_long_waits *long_waits)
{
	struct urs_sampling *sampling = long_waits->waits->sampling;
	int err = urs_sleepers_visit(sampling, NULL, begin_wait, long_waits);

	long_waits->started = ktime_get_mono_fast_ns();
	/* By then the waits that are left have also lasted min_block_ns. */
	if (!err && long_waits->has_postponed)
		queue_delayed_work(
			system_dfl_wq, &long_waits->retry,
			RETRY_JIFFIES +
				nsecs_to_jiffies(sampling->info.min_block_ns));
	return err;
}

void urs_long_waits_drain(struct urs_long_waits *long_waits)
{
	struct urs_open_waits *waits = long_waits->waits;

	urs_long_waits_cancel(long_waits);
	urs_sleepers_visit(waits->sampling, waits->noted, end_wait, waits);
}

void urs_long_waits_cancel(struct urs_long_waits *long_waits)
{
	cancel_delayed_work_sync(&long_waits->retry);
}
