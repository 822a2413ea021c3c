/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The part of a sample that must be taken at the very moment of its event: who
 * ran, and where in the kernel. Any context, NMI too; no locks; never faults.
 */
#ifndef URS_SNAPSHOT_H
#define URS_SNAPSHOT_H

#include <linux/sched.h>

#include "arch/arch.h"
#include "sampling.h"

/* Room for the frames of the handler itself, which are cut off. */
#define URS_CHAIN_SLACK 32

struct urs_snapshot {
	/* Only to be compared with current, unless the caller holds the task. */
	struct task_struct *task;
	/* The task is off its CPU, and had then been switched out so often. */
	bool asleep;
	unsigned long switches;
	/* In the kernel at the event, or by the time that the user side is read. */
	bool in_kernel;

	/* The record's fields, except for the header and the user side. */
	struct uregsample_sample sample;
	struct uregsample_allocation allocation;
	struct urs_reg_set interrupted;
	struct urs_reg_set precise;
	const unsigned long *chain;
	unsigned long frames[UREGSAMPLE_MAX_CHAIN + URS_CHAIN_SLACK];
};

/* Whether @task can have a user side, and if not, why. */
enum uregsample_user urs_classify_task(const struct task_struct *task);

void urs_snapshot_init(struct urs_snapshot *snapshot,
		       const struct urs_sampling *sampling,
		       struct task_struct *task, enum uregsample_kind kind);

/* The event interrupted @frame. NULL stands for unknown kernel code. */
void urs_snapshot_add_frame(struct urs_snapshot *snapshot,
			    const struct urs_sampling *sampling,
			    struct pt_regs *frame);

/* The task itself has called us, from kernel code. */
void urs_snapshot_add_caller(struct urs_snapshot *snapshot,
			     const struct urs_sampling *sampling);

/* For a task that is off its CPU. Returns false if it is running after all. */
bool urs_snapshot_add_sleeper(struct urs_snapshot *snapshot,
			      const struct urs_sampling *sampling);

/* False if a sleeper has run since its snapshot, so that the reads may be torn. */
bool urs_snapshot_is_intact(const struct urs_snapshot *snapshot);

#endif /* URS_SNAPSHOT_H */
