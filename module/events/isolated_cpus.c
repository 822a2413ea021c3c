// SPDX-License-Identifier: GPL-2.0
#include <linux/sched/isolation.h>
#include <linux/sched/signal.h>
#include <trace/events/sched.h>

#include "events/isolated_cpus.h"

/* Hard interrupt. The worker is not bound, and so runs on another CPU. */
static void wake_worker(struct irq_work *work)
{
	queue_work(
		system_dfl_wq,
		container_of(work, struct urs_isolated_cpus, wake)->on_visit);
}

/* Interrupts are off and the run queue is locked; never wakes. */
static void on_switch(void *data, bool preempt, struct task_struct *prev,
		      struct task_struct *next URS_AND_PREV_STATE)
{
	struct urs_isolated_cpus *isolated = data;
	unsigned int cpu = smp_processor_id();

	if (cpumask_test_cpu(cpu, &isolated->unvisited) &&
	    urs_target_lists(isolated->target, next) &&
	    cpumask_test_and_clear_cpu(cpu, &isolated->unvisited))
		irq_work_queue(&isolated->wake);
}

/* A task that has an isolated CPU to itself may never be switched in again. */
static void note_running_tasks(struct urs_isolated_cpus *isolated)
{
	struct task_struct *process, *task;

	rcu_read_lock();
	for_each_process_thread(process, task) {
		if (READ_ONCE(task->on_cpu) &&
		    urs_target_lists(isolated->target, task))
			cpumask_clear_cpu(task_cpu(task), &isolated->unvisited);
	}
	rcu_read_unlock();
}

int urs_isolated_cpus_watch(struct urs_isolated_cpus *isolated,
			    const struct urs_target *target,
			    struct work_struct *on_visit)
{
	unsigned int cpu;
	int err;

	isolated->target = target;
	isolated->on_visit = on_visit;
	isolated->wake = IRQ_WORK_INIT_HARD(wake_worker);
	if (!target->processes && !target->threads)
		return 0;
	for_each_cpu(cpu, &target->cpus) {
		if (!housekeeping_cpu(cpu, HK_TYPE_TICK))
			cpumask_set_cpu(cpu, &isolated->unvisited);
	}
	if (cpumask_empty(&isolated->unvisited))
		return 0;
	err = urs_hook_attach(&isolated->switch_hook, sched_switch, on_switch,
			      isolated);
	if (!err)
		note_running_tasks(isolated);
	return err;
}
