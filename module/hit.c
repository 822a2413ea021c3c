// SPDX-License-Identifier: GPL-2.0
#include <linux/cgroup.h>
#include <linux/module.h>
#include <linux/ptrace.h>
#include <linux/sched/task_stack.h>
#include <linux/stacktrace.h>

#include "hit.h"
#include "session.h"

void urs_hit_init(struct urs_hit *hit, const struct urs_session *session,
		  struct task_struct *task, enum uregsample_kind kind)
{
	struct uregsample_sample *sample = &hit->sample;
	unsigned int i;

	hit->task = task;
	hit->asleep = false;
	hit->in_kernel = false;
	*sample = (struct uregsample_sample){
		.pid = task_tgid_nr_ns(task, session->pid_ns),
		.tid = task_pid_nr_ns(task, session->pid_ns),
		.count = 1,
		.syscall = -1,
		.flags = task->flags & PF_VCPU ? UREGSAMPLE_SAMPLE_GUEST : 0,
		.kind = kind,
	};
	/* The name may be changing, and an older one may follow its end. */
	for (i = 0; i < sizeof(sample->comm) - 1; i++) {
		sample->comm[i] = READ_ONCE(task->comm[i]);
		if (!sample->comm[i])
			break;
	}
	rcu_read_lock();
	sample->cgroup = cgroup_id(task_dfl_cgroup(task));
	rcu_read_unlock();
}

/* Notes kernel mode. Returns whether the session gets kernel frames. */
static bool enter_kernel(struct urs_hit *hit, const struct urs_session *session)
{
	hit->in_kernel = true;
	hit->sample.flags |= UREGSAMPLE_SAMPLE_KERNEL;
	return !(session->info.flags & UREGSAMPLE_INFO_KERNEL_HIDDEN) &&
	       !(session->info.config_flags &
		 (UREGSAMPLE_CONFIG_USER_ONLY |
		  UREGSAMPLE_CONFIG_NO_KERNEL_CHAIN));
}

static void set_chain(struct urs_hit *hit, unsigned int first, unsigned int end)
{
	if (end == ARRAY_SIZE(hit->trace) || end - first > UREGSAMPLE_MAX_CHAIN)
		hit->sample.flags |= UREGSAMPLE_SAMPLE_CHAIN_CUT;
	hit->chain = hit->trace + first;
	hit->sample.chain[UREGSAMPLE_CONTEXT_KERNEL] =
		min_t(unsigned int, end - first, UREGSAMPLE_MAX_CHAIN);
}

/*
 * An NMI can land in a task switch, where the stack is already the next task's.
 * The walker that follows frame pointers would log a warning there.
 */
static bool is_on_foreign_stack(struct pt_regs *frame)
{
	/* On PREEMPT_RT a softirq has no stack of its own, and can be preempted. */
	bool on_softirq_stack = !IS_ENABLED(CONFIG_PREEMPT_RT) &&
				in_serving_softirq();

	return in_nmi() && hardirq_count() == HARDIRQ_OFFSET &&
	       !on_softirq_stack &&
	       !object_is_on_stack((void *)kernel_stack_pointer(frame));
}

/* perf's own walker is not exported: walk from here, and cut at @frame. */
static void walk_from(struct urs_hit *hit, struct pt_regs *frame)
{
	unsigned long ip = instruction_pointer(frame);
	unsigned int first = 0, end = 0;

	/*
	 * Entry code on the user's sp has no callers. Its unwind hints are not
	 * always right, and the kernel's walker would log a warning.
	 */
	if (kernel_stack_pointer(frame) < TASK_SIZE_MAX) {
		hit->trace[0] = ip;
		set_chain(hit, 0, 1);
		return;
	}

	if (!is_on_foreign_stack(frame))
		end = stack_trace_save(hit->trace, ARRAY_SIZE(hit->trace), 0);
	while (first < end && hit->trace[first] != ip)
		first++;
	if (first == end) {
		hit->sample.flags |= UREGSAMPLE_SAMPLE_CHAIN_CUT;
		hit->trace[0] = ip;
		first = 0;
		end = 1;
	}
	set_chain(hit, first, end);
}

void urs_hit_add_frame(struct urs_hit *hit, const struct urs_session *session,
		       struct pt_regs *frame)
{
	if ((!frame || !user_mode(frame)) && enter_kernel(hit, session)) {
		if (frame)
			walk_from(hit, frame);
		else
			hit->sample.flags |= UREGSAMPLE_SAMPLE_CHAIN_CUT;
	}
	if (frame && session->info.interrupted_regs &&
	    hit->sample.kind == UREGSAMPLE_KIND_EVENT) {
		hit->sample.flags |= UREGSAMPLE_SAMPLE_INTERRUPTED_REGS;
		urs_arch_interrupted_regs(frame, &hit->interrupted);
	}
}

void urs_hit_add_caller(struct urs_hit *hit, const struct urs_session *session)
{
	unsigned int first = 0, end;

	if (!enter_kernel(hit, session))
		return;
	end = stack_trace_save(hit->trace, ARRAY_SIZE(hit->trace), 0);
	while (first < end && within_module(hit->trace[first], THIS_MODULE))
		first++;
	set_chain(hit, first, end);
}

static unsigned long count_switches(const struct task_struct *task)
{
	return READ_ONCE(task->nvcsw) + READ_ONCE(task->nivcsw);
}

bool urs_hit_add_sleeper(struct urs_hit *hit, const struct urs_session *session)
{
	hit->asleep = true;
	hit->switches = count_switches(hit->task);
	/* Count first: a task that runs after this is on_cpu, or counts again. */
	smp_rmb();
	/* Pairs with finish_task(), which ends the saving of its state. */
	if (smp_load_acquire(&hit->task->on_cpu))
		return false;
	if (enter_kernel(hit, session))
		set_chain(hit, 0,
			  stack_trace_save_tsk(hit->task, hit->trace,
					       ARRAY_SIZE(hit->trace), 0));
	return true;
}

bool urs_hit_is_intact(const struct urs_hit *hit)
{
	if (!hit->asleep)
		return true;
	/* The reads of the task's state come before the check. */
	smp_rmb();
	/* Pairs with finish_task(), which follows the count of a switch. */
	return !smp_load_acquire(&hit->task->on_cpu) &&
	       count_switches(hit->task) == hit->switches;
}
