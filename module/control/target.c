// SPDX-License-Identifier: GPL-2.0
/*
 * Every fork writes the new pid's bits, set or clear. So a reused pid inherits
 * nothing from its last owner, and exits need no hook.
 */
#include <linux/binfmts.h>
#include <linux/cgroup.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <trace/events/sched.h>

#include "base/error.h"
#include "base/pid_bitmap.h"
#include "control/target.h"

#define MAX_CPU_MASK_SIZE 8192

/* In the parent, before the child first runs. */
static void on_fork(void *data, struct task_struct *parent,
		    struct task_struct *child)
{
	struct urs_target *target = data;

	if (target->threads)
		clear_bit(child->pid, target->threads);
	if (target->processes && thread_group_leader(child))
		assign_bit(child->pid, target->processes,
			   target->inherit &&
				   test_bit(parent->tgid, target->processes));
}

static void on_exec(void *data, struct task_struct *task, pid_t old_pid,
		    struct linux_binprm *binprm)
{
	struct urs_target *target = data;

	/* A thread that execs takes over its leader's pid. */
	if (target->threads && old_pid != task->pid)
		assign_bit(task->pid, target->threads,
			   test_and_clear_bit(old_pid, target->threads));
	if (urs_target_lists(target, task))
		WRITE_ONCE(target->awaits_exec, false);
}

int urs_target_choose_cpus(struct urs_target *target,
			   const struct uregsample_config *config,
			   struct uregsample_error *error)
{
	const u8 __user *mask = u64_to_user_ptr(config->cpu_mask);
	unsigned int cpu;

	cpumask_copy(&target->cpus, cpu_present_mask);
	if (!mask && !config->cpu_mask_size)
		return 0;
	if (!config->cpu_mask_size || config->cpu_mask_size > MAX_CPU_MASK_SIZE)
		return urs_refuse(error, -EINVAL,
				  "cpu_mask_size: %u is not from 1 to %u",
				  config->cpu_mask_size, MAX_CPU_MASK_SIZE);
	for_each_possible_cpu(cpu) {
		u8 byte = 0;

		if (cpu / 8 < config->cpu_mask_size &&
		    get_user(byte, mask + cpu / 8))
			return urs_refuse(error, -EFAULT,
					  "cpu_mask: bad address");
		if (!(byte & BIT(cpu % 8)))
			cpumask_clear_cpu(cpu, &target->cpus);
	}
	if (!cpumask_intersects(&target->cpus, cpu_online_mask))
		return urs_refuse(error, -EINVAL,
				  "cpu_mask: none of its CPUs is online");
	return 0;
}

/* @number is in the caller's namespace. */
static bool add_task(unsigned long *bitmap, u32 number, bool whole_process)
{
	struct task_struct *task;

	rcu_read_lock();
	task = pid_task(find_vpid(number), PIDTYPE_PID);
	if (task)
		set_bit(whole_process ? task->tgid : task->pid, bitmap);
	rcu_read_unlock();
	return task;
}

static int add_tasks(unsigned long *bitmap, u64 list, u32 count,
		     bool whole_process, struct uregsample_error *error)
{
	const char *field = whole_process ? "pids" : "tids";
	const u32 __user *numbers = u64_to_user_ptr(list);
	u32 i, number;

	for (i = 0; i < count; i++) {
		if (get_user(number, numbers + i))
			return urs_refuse(error, -EFAULT, "%s: bad address",
					  field);
		if (!add_task(bitmap, number, whole_process))
			return urs_refuse(error, -ESRCH,
					  "%s: there is no task %u", field,
					  number);
	}
	return 0;
}

/* One pass is enough, as the list has every parent before its children. */
static void mark_descendants(unsigned long *processes)
{
	struct task_struct *process;

	rcu_read_lock();
	for_each_process(process) {
		if (process->tgid != current->tgid &&
		    test_bit(rcu_dereference(process->real_parent)->tgid,
			     processes))
			set_bit(process->tgid, processes);
	}
	rcu_read_unlock();
}

static void add_descendants(unsigned long *processes)
{
	mark_descendants(processes);
	/* A fork hook that read its parent's bit too early may undo a mark. */
	tracepoint_synchronize_unregister();
	mark_descendants(processes);
}

static int choose_user(struct urs_target *target,
		       const struct uregsample_config *config,
		       struct uregsample_error *error)
{
	target->has_uid = config->flags & UREGSAMPLE_CONFIG_UID;
	if (!target->has_uid)
		return config->uid ? urs_refuse(error, -EINVAL,
						"uid: needs the flag UID") :
				     0;
	target->uid = make_kuid(current_user_ns(), config->uid);
	if (!uid_valid(target->uid))
		return urs_refuse(error, -EINVAL, "uid: %u is no user id",
				  config->uid);
	target->excluded =
		config->pid_count || config->tid_count ? -1 : current->tgid;
	return 0;
}

static int check_count(const char *field, u64 list, u32 count,
		       struct uregsample_error *error)
{
	if (count > UREGSAMPLE_MAX_TARGETS)
		return urs_refuse(error, -EINVAL, "%s: %u is above %u", field,
				  count, UREGSAMPLE_MAX_TARGETS);
	if (list && !count)
		return urs_refuse(error, -EINVAL,
				  "%s: 0, although there is a list", field);
	return 0;
}

static int follow_tasks(struct urs_target *target,
			struct urs_target_hooks *hooks,
			const struct uregsample_config *config,
			struct uregsample_error *error)
{
	int err;

	if (config->pid_count) {
		target->processes = urs_pid_bitmap_alloc();
		if (!target->processes)
			return -ENOMEM;
	}
	if (config->tid_count) {
		target->threads = urs_pid_bitmap_alloc();
		if (!target->threads)
			return -ENOMEM;
	}
	err = urs_hook_attach(&hooks->fork, sched_process_fork, on_fork,
			      target);
	if (!err)
		err = urs_hook_attach(&hooks->exec, sched_process_exec, on_exec,
				      target);
	if (!err)
		err = add_tasks(target->processes, config->pids,
				config->pid_count, true, error);
	if (!err)
		err = add_tasks(target->threads, config->tids,
				config->tid_count, false, error);
	if (!err && target->processes &&
	    (config->flags & UREGSAMPLE_CONFIG_DESCENDANTS))
		add_descendants(target->processes);
	return err;
}

int urs_target_init(struct urs_target *target, struct urs_target_hooks *hooks,
		    const struct uregsample_config *config,
		    struct uregsample_error *error)
{
	int err;

	err = check_count("pid_count", config->pids, config->pid_count, error);
	if (!err)
		err = check_count("tid_count", config->tids, config->tid_count,
				  error);
	if (!err)
		err = choose_user(target, config, error);
	if (err)
		return err;
	target->inherit = !(config->flags & UREGSAMPLE_CONFIG_NO_INHERIT);
	target->no_idle = config->flags & UREGSAMPLE_CONFIG_NO_IDLE;
	target->awaits_exec = config->flags & UREGSAMPLE_CONFIG_ON_EXEC;
	if (config->flags & UREGSAMPLE_CONFIG_CGROUP) {
		struct cgroup *cgroup = cgroup_get_from_fd(config->cgroup_fd);

		if (IS_ERR(cgroup))
			return urs_refuse(
				error, -EINVAL,
				"cgroup_fd: %d is no open folder of cgroup v2",
				config->cgroup_fd);
		target->cgroup = cgroup;
	}
	if (config->pid_count || config->tid_count)
		return follow_tasks(target, hooks, config, error);
	if (target->awaits_exec)
		return urs_refuse(error, -EINVAL,
				  "flags: ON_EXEC needs pids or tids");
	return 0;
}

void urs_target_detach(struct urs_target_hooks *hooks)
{
	urs_hook_detach(&hooks->fork);
	urs_hook_detach(&hooks->exec);
}

void urs_target_free(struct urs_target *target)
{
	kvfree(target->processes);
	kvfree(target->threads);
	if (target->cgroup)
		cgroup_put(target->cgroup);
	memset(target, 0, sizeof(*target));
}
