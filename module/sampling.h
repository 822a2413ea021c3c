/* SPDX-License-Identifier: GPL-2.0 */
/*
 * All that the sample path may read of a session. control/ fills it in before
 * the first sample. The functions here run in any context, NMI too.
 */
#ifndef URS_SAMPLING_H
#define URS_SAMPLING_H

#include <linux/cgroup.h>
#include <linux/cpumask.h>
#include <linux/cred.h>
#include <linux/sched.h>

#include <uregsample.h>

struct urs_known_tops;
struct urs_recipe_table;
struct urs_sampler;

/* Which tasks and CPUs a session samples. */
struct urs_target {
	/* Bitmaps by global pid. If both are NULL, every task is a target. */
	unsigned long *processes;
	unsigned long *threads;
	struct cgroup *cgroup;
	bool has_uid;
	kuid_t uid;
	pid_t excluded; /* with has_uid: a process to leave out, or -1 */
	bool inherit; /* a listed process passes that on to its children */
	bool no_idle;
	bool awaits_exec;
	struct cpumask cpus;
};

struct urs_sampling {
	bool enabled;
	struct uregsample_info info;
	struct pid_namespace *pid_ns;
	struct urs_sampler **samplers; /* by CPU; NULL for a CPU with no ring */
	struct urs_target target;
	struct urs_known_tops *known_tops;
	const struct uregsample_stack_op *stack_ops;
	unsigned int stack_op_count;
	/* NULL until the first recipe, which may come while samples run. */
	struct urs_recipe_table *recipes;
};

/* Whether @task is among the target's pids and tids, or there are none. */
static inline bool urs_target_lists(const struct urs_target *target,
				    const struct task_struct *task)
{
	if (!target->processes && !target->threads)
		return true;
	return (target->processes && test_bit(task->tgid, target->processes)) ||
	       (target->threads && test_bit(task->pid, target->threads));
}

/* Whether to sample @task on @cpu now. If so, that CPU has a sampler. */
static inline bool urs_sampling_wants(const struct urs_sampling *sampling,
				      struct task_struct *task,
				      unsigned int cpu)
{
	const struct urs_target *target = &sampling->target;
	bool inside;

	if (!READ_ONCE(sampling->enabled) || !urs_target_lists(target, task) ||
	    READ_ONCE(target->awaits_exec) || (target->no_idle && !task->pid) ||
	    !cpumask_test_cpu(cpu, &target->cpus))
		return false;
	if (target->has_uid && (task->tgid == target->excluded ||
				!uid_eq(task_uid(task), target->uid)))
		return false;
	if (!target->cgroup)
		return true;
	rcu_read_lock();
	inside = task_under_cgroup_hierarchy(task, target->cgroup);
	rcu_read_unlock();
	return inside;
}

/* Waits are paired by tid, and a task of another pid namespace has none. */
static inline bool urs_sampling_has_tid(const struct urs_sampling *sampling,
					struct task_struct *task)
{
	return task_pid_nr_ns(task, sampling->pid_ns);
}

#endif /* URS_SAMPLING_H */
