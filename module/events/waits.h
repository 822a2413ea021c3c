/* SPDX-License-Identifier: GPL-2.0 */
/* The open waits of one session, which off_cpu.c, long_waits.c and wakers.c share. */
#ifndef URS_WAITS_H
#define URS_WAITS_H

#include "capture/sampler.h"
#include "events/wait_table.h"

/* An open wait is either sampled or noted. */
struct urs_open_waits {
	struct urs_sampling *sampling;
	unsigned long *sampled; /* by pid: the reader awaits a SWITCH_IN */
	struct urs_wait_table *noted; /* when the others began */
	/*
	 * When each thread was last woken. That may be before its wait began,
	 * or left from a wake-up that came in time to prevent a wait.
	 */
	struct urs_wait_table *wakeups;
	/*
	 * NULL without the flag WAKERS. Until the wake-up: when a sampled wait
	 * began. Then, with URS_WAIT_IS_COUNT: how often its blocked part counts.
	 */
	struct urs_wait_table *blocked;
};

/* Starts the sample of a wait of @task in the sampler's scratch space. */
static inline struct urs_snapshot *
urs_wait_snapshot(struct urs_sampler *sampler, struct task_struct *task,
		  bool preempted)
{
	struct urs_snapshot *snapshot = &sampler->snapshot;

	urs_snapshot_init(snapshot, sampler->sampling, task,
			  UREGSAMPLE_KIND_OFF_CPU);
	if (preempted)
		snapshot->sample.flags |= UREGSAMPLE_SAMPLE_PREEMPTED;
	return snapshot;
}

/* What a SWITCH_IN says of the wake-up. */
struct urs_wakeup_info {
	u64 time;
	u32 blocked_count;
};

/* What the tables hold for @pid. Any context. */
static inline struct urs_wakeup_info
urs_wakeup_info_peek(const struct urs_open_waits *waits, pid_t pid, u64 now)
{
	u64 wakeup = urs_wait_peek(waits->wakeups, pid);
	u64 blocked = waits->blocked ? urs_wait_peek(waits->blocked, pid) : 0;

	return (struct urs_wakeup_info){
		.time = wakeup ? now - urs_wait_length(wakeup, now) : 0,
		.blocked_count = blocked & URS_WAIT_IS_COUNT ?
					 FIELD_GET(URS_WAIT_TIME, blocked) :
					 1,
	};
}

/*
 * As the writer of the sampler's channel. @end is when the wait ended if it was
 * sampled then, and otherwise 0.
 */
static inline void urs_wait_write_switch_in(struct urs_sampler *sampler,
					    struct task_struct *task,
					    struct urs_wakeup_info wakeup,
					    u64 end)
{
	struct pid_namespace *pid_ns = sampler->sampling->pid_ns;
	struct urs_channel *channel = sampler->channel;
	struct uregsample_switch_in *record;
	struct urs_room rest;

	urs_channel_lock(channel);
	record = urs_channel_reserve(channel, sizeof(*record), &rest);
	if (record) {
		*record = (struct uregsample_switch_in){
			.pid = task_tgid_nr_ns(task, pid_ns),
			.tid = task_pid_nr_ns(task, pid_ns),
			.woken = wakeup.time,
			.blocked_count = wakeup.blocked_count,
			.delay =
				end ? min_t(u64, channel->time - end, U32_MAX) :
				      0,
		};
		urs_channel_commit(channel, UREGSAMPLE_RECORD_SWITCH_IN,
				   sizeof(*record));
	} else {
		urs_channel_lose_switch_in(channel);
	}
	urs_channel_unlock(channel);
}

#endif /* URS_WAITS_H */
