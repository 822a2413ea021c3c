/* SPDX-License-Identifier: GPL-2.0 */
/* Which tasks and CPUs a session samples. */
#ifndef URS_TARGET_H
#define URS_TARGET_H

#include <linux/cpumask.h>
#include <linux/sched.h>

#include <uregsample.h>

#include "tracepoints.h"

struct urs_target {
	/* Bitmaps by global pid, which an NMI can test. Both NULL for all. */
	unsigned long *processes;
	unsigned long *threads;
	struct cgroup *cgroup;
	bool no_idle;
	bool awaits_exec;
	struct urs_hook fork_hook;
	struct urs_hook exec_hook;
	struct cpumask cpus;
};

/* A zeroed bitmap with a bit for every possible pid, for kvfree(). */
unsigned long *urs_pid_bitmap_alloc(void);

/* Sets only target->cpus, which the session's sizes depend on. */
int urs_target_choose_cpus(struct urs_target *target,
			   const struct uregsample_config *config,
			   struct uregsample_error *error);

/* Follows forks from here on. After a failure, too, detach and free. */
int urs_target_init(struct urs_target *target,
		    const struct uregsample_config *config,
		    struct uregsample_error *error);
void urs_target_detach(struct urs_target *target);
/* Once the hooks have returned, and nothing samples. */
void urs_target_free(struct urs_target *target);

/* Whether @task is among the pids and tids, or there are none. Any context. */
bool urs_target_lists(const struct urs_target *target,
		      const struct task_struct *task);

/* Whether @task is to be sampled now, on @cpu. Any context. */
bool urs_target_matches(const struct urs_target *target,
			struct task_struct *task, unsigned int cpu);

/* Whether a task that uses @mm may come to match. */
bool urs_target_uses_mm(const struct urs_target *target, struct mm_struct *mm);

#endif /* URS_TARGET_H */
