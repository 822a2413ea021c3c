// SPDX-License-Identifier: GPL-2.0
#include <linux/cgroup.h>
#include <linux/module.h>
#include <linux/ptrace.h>
#include <linux/sched/task_stack.h>
#include <linux/stacktrace.h>

#include "capture/snapshot.h"

enum uregsample_user urs_classify_task(const struct task_struct *task)
{
	unsigned int flags = READ_ONCE(task->flags);

	if (!task->pid)
		return UREGSAMPLE_USER_IDLE;
	if (flags & (PF_IO_WORKER | PF_USER_WORKER))
		return UREGSAMPLE_USER_IO_WORKER;
	if (flags & PF_KTHREAD)
		return UREGSAMPLE_USER_KERNEL_THREAD;
	if (flags & PF_EXITING)
		return UREGSAMPLE_USER_EXIT;
	if (task->in_execve)
		return UREGSAMPLE_USER_EXEC;
	/* A user-mode helper, before its exec. */
	if (!task->mm)
		return UREGSAMPLE_USER_KERNEL_THREAD;
	return UREGSAMPLE_USER_PRESENT;
}

void urs_snapshot_init(struct urs_snapshot *snapshot,
		       const struct urs_sampling *sampling,
		       struct task_struct *task, enum uregsample_kind kind)
{
	struct uregsample_sample *sample = &snapshot->sample;
	unsigned int i;

	snapshot->task = task;
	snapshot->asleep = false;
	snapshot->in_kernel = false;
	*sample = (struct uregsample_sample){
		.pid = task_tgid_nr_ns(task, sampling->pid_ns),
		.tid = task_pid_nr_ns(task, sampling->pid_ns),
		.count = 1,
		.syscall = -1,
		.flags = task->flags & PF_VCPU ? UREGSAMPLE_SAMPLE_GUEST : 0,
		.kind = kind,
	};
	/* The name may be changing, and bytes of an older one may follow its NUL. */
	for (i = 0; i < sizeof(sample->comm) - 1; i++) {
		sample->comm[i] = READ_ONCE(task->comm[i]);
		if (!sample->comm[i])
			break;
	}
	rcu_read_lock();
	sample->cgroup = cgroup_id(task_dfl_cgroup(task));
	rcu_read_unlock();
}

/* Returns whether the session gets kernel frames. */
static bool mark_kernel_mode(struct urs_snapshot *snapshot,
			     const struct urs_sampling *sampling)
{
	snapshot->in_kernel = true;
	snapshot->sample.flags |= UREGSAMPLE_SAMPLE_KERNEL;
	return !(sampling->info.flags & UREGSAMPLE_INFO_KERNEL_HIDDEN) &&
	       !(sampling->info.config_flags &
		 (UREGSAMPLE_CONFIG_USER_ONLY |
		  UREGSAMPLE_CONFIG_NO_KERNEL_CHAIN));
}

static void set_chain(struct urs_snapshot *snapshot, unsigned int first,
		      unsigned int end)
{
	if (end == ARRAY_SIZE(snapshot->frames) ||
	    end - first > UREGSAMPLE_MAX_CHAIN)
		snapshot->sample.flags |= UREGSAMPLE_SAMPLE_CHAIN_CUT;
	snapshot->chain = snapshot->frames + first;
	snapshot->sample.chain[UREGSAMPLE_CONTEXT_KERNEL] =
		min_t(unsigned int, end - first, UREGSAMPLE_MAX_CHAIN);
}

/*
 * An NMI or a tracepoint can land in a task switch, where the stack is already
 * the next task's. The walker that follows frame pointers would log a warning.
 */
static bool is_on_foreign_stack(struct pt_regs *frame)
{
	/* On PREEMPT_RT a softirq has no stack of its own, and can be preempted. */
	bool on_softirq_stack = !IS_ENABLED(CONFIG_PREEMPT_RT) &&
				in_serving_softirq();

	return hardirq_count() == (in_nmi() ? HARDIRQ_OFFSET : 0) &&
	       !on_softirq_stack &&
	       !object_is_on_stack((void *)kernel_stack_pointer(frame));
}

/* Where the walk cannot start at @frame, it starts here and is cut there. */
static void walk_from(struct urs_snapshot *snapshot, struct pt_regs *frame)
{
	unsigned long ip = instruction_pointer(frame);
	unsigned int first = 0, end = 0;

	/*
	 * Entry code on the user's sp has no callers. Its unwind hints are not
	 * always right, and the kernel's walker would log a warning.
	 */
	if (kernel_stack_pointer(frame) < TASK_SIZE_MAX) {
		snapshot->frames[0] = ip;
		set_chain(snapshot, 0, 1);
		return;
	}

	if (!is_on_foreign_stack(frame))
		end = urs_arch_kernel_chain(frame, snapshot->frames,
					    ARRAY_SIZE(snapshot->frames));
	while (first < end && snapshot->frames[first] != ip)
		first++;
	if (first == end) {
		snapshot->sample.flags |= UREGSAMPLE_SAMPLE_CHAIN_CUT;
		snapshot->frames[0] = ip;
		first = 0;
		end = 1;
	}
	set_chain(snapshot, first, end);
}

void urs_snapshot_add_frame(struct urs_snapshot *snapshot,
			    const struct urs_sampling *sampling,
			    struct pt_regs *frame)
{
	if ((!frame || !user_mode(frame)) &&
	    mark_kernel_mode(snapshot, sampling)) {
		if (frame)
			walk_from(snapshot, frame);
		else
			snapshot->sample.flags |= UREGSAMPLE_SAMPLE_CHAIN_CUT;
	}
	if (frame && sampling->info.interrupted_regs &&
	    snapshot->sample.kind == UREGSAMPLE_KIND_EVENT) {
		snapshot->sample.flags |= UREGSAMPLE_SAMPLE_INTERRUPTED_REGS;
		urs_arch_interrupted_regs(frame, &snapshot->interrupted);
	}
}

void urs_snapshot_add_caller(struct urs_snapshot *snapshot,
			     const struct urs_sampling *sampling)
{
	unsigned int first = 0, end;

	if (!mark_kernel_mode(snapshot, sampling))
		return;
	end = urs_arch_kernel_chain(NULL, snapshot->frames,
				    ARRAY_SIZE(snapshot->frames));
	while (first < end &&
	       within_module(snapshot->frames[first], THIS_MODULE))
		first++;
	set_chain(snapshot, first, end);
}

static unsigned long count_switches(const struct task_struct *task)
{
	return READ_ONCE(task->nvcsw) + READ_ONCE(task->nivcsw);
}

bool urs_snapshot_add_sleeper(struct urs_snapshot *snapshot,
			      const struct urs_sampling *sampling)
{
	snapshot->asleep = true;
	snapshot->switches = count_switches(snapshot->task);
	/* If the task runs after this, it shows in on_cpu or in the count. */
	smp_rmb();
	/* Pairs with finish_task(), which runs once the task's state is saved. */
	if (smp_load_acquire(&snapshot->task->on_cpu))
		return false;
	if (mark_kernel_mode(snapshot, sampling))
		set_chain(snapshot, 0,
			  stack_trace_save_tsk(snapshot->task, snapshot->frames,
					       ARRAY_SIZE(snapshot->frames),
					       0));
	return true;
}

bool urs_snapshot_is_intact(const struct urs_snapshot *snapshot)
{
	if (!snapshot->asleep)
		return true;
	/* The reads of the task's state come before the check. */
	smp_rmb();
	/* Pairs with finish_task(), which follows the count of a switch. */
	return !smp_load_acquire(&snapshot->task->on_cpu) &&
	       count_switches(snapshot->task) == snapshot->switches;
}
