/* SPDX-License-Identifier: GPL-2.0 */
/* The open waits of one session, which off_cpu.c and long_waits.c share. */
#ifndef URS_WAITS_H
#define URS_WAITS_H

#include "capture/sampler.h"
#include "events/wait_table.h"

/* An open wait is either sampled or noted. */
struct urs_open_waits {
	struct urs_sampling *sampling;
	unsigned long *sampled; /* by pid: the reader awaits a SWITCH_IN */
	struct urs_wait_table *noted; /* when the others began */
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

#endif /* URS_WAITS_H */
