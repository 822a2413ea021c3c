// SPDX-License-Identifier: GPL-2.0
/*
 * A kernel thread borrows each sleeper's address space, so that its stack is
 * read like any other. It goes to the sleeper's last CPU, which spreads the
 * records over the rings.
 */
#include <linux/completion.h>
#include <linux/kthread.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "capture/sample.h"
#include "events/sleepers.h"

/* For threads that fall asleep between the counting and the listing. */
#define SPARE_ENTRIES 64
#define MIGRATE_TIMEOUT (HZ / 10)

struct sleeper {
	struct task_struct *task; /* NULL once visited */
	unsigned int cpu;
};

struct scan {
	struct completion done;
	struct urs_sampling *sampling;
	urs_sleeper_filter_fn filter;
	urs_sleeper_fn visit;
	void *data;
	struct sleeper *sleepers;
	size_t count;
};

/* Lists up to @room sleepers. Returns how many there are. */
static size_t list_sleepers(struct scan *scan, size_t room)
{
	struct task_struct *process, *task;
	size_t found = 0;

	rcu_read_lock();
	for_each_process_thread(process, task) {
		unsigned int cpu = task_cpu(task);

		if ((scan->filter && !scan->filter(scan->data, task)) ||
		    READ_ONCE(task->on_cpu) || urs_classify_task(task) ||
		    !urs_sampling_wants(scan->sampling, task, cpu) ||
		    !urs_sampling_has_tid(scan->sampling, task))
			continue;
		if (found++ < room)
			scan->sleepers[scan->count++] =
				(struct sleeper){ get_task_struct(task), cpu };
	}
	rcu_read_unlock();
	return found;
}

static void visit_one(struct scan *scan, struct task_struct *task)
{
	struct mm_struct *mm = get_task_mm(task);
	struct urs_sampler *sampler;

	if (!mm)
		return;
	kthread_use_mm(mm);
	/* Exit and exec need this lock to drop the mm: the kernel stack stays. */
	task_lock(task);
	local_irq_disable();
	urs_capture_begin();
	sampler = scan->sampling->samplers[smp_processor_id()];
	if (sampler && task->mm == mm)
		scan->visit(scan->data, sampler, task);
	urs_capture_end();
	local_irq_enable();
	task_unlock(task);
	kthread_unuse_mm(mm);
	mmput(mm);
}

/* Visits those that last ran on @cpu, or for nr_cpu_ids all that are left. */
static void visit_cpu(struct scan *scan, unsigned int cpu)
{
	bool moved = cpu == nr_cpu_ids;
	size_t i;

	for (i = 0; i < scan->count; i++) {
		struct sleeper *sleeper = &scan->sleepers[i];

		if (!sleeper->task || (cpu < nr_cpu_ids && sleeper->cpu != cpu))
			continue;
		if (!moved)
			set_cpus_allowed_ptr(current, cpumask_of(cpu));
		moved = true;
		if (!scan->filter || scan->filter(scan->data, sleeper->task))
			visit_one(scan, sleeper->task);
		put_task_struct(sleeper->task);
		sleeper->task = NULL;
		cond_resched();
	}
}

static int visit_all(struct scan *scan)
{
	size_t room = list_sleepers(scan, 0) + SPARE_ENTRIES;
	unsigned int cpu;

	scan->sleepers = kvcalloc(room, sizeof(*scan->sleepers), GFP_KERNEL);
	if (!scan->sleepers)
		return -ENOMEM;
	list_sleepers(scan, room);
	for_each_online_cpu(cpu)
		visit_cpu(scan, cpu);
	visit_cpu(scan, nr_cpu_ids);
	kvfree(scan->sleepers);
	return 0;
}

static int visitor_main(void *data)
{
	struct scan *scan = data;
	int err = visit_all(scan);

	complete(&scan->done);
	return err;
}

int urs_sleepers_visit(struct urs_sampling *sampling,
		       urs_sleeper_filter_fn filter, urs_sleeper_fn visit,
		       void *data)
{
	struct scan scan = { .sampling = sampling,
			     .filter = filter,
			     .visit = visit,
			     .data = data };
	struct task_struct *visitor;
	bool done;
	int err;

	init_completion(&scan.done);
	visitor = kthread_create(visitor_main, &scan, KBUILD_MODNAME);
	if (IS_ERR(visitor))
		return PTR_ERR(visitor);
	get_task_struct(visitor);
	wake_up_process(visitor);
	/* A real-time task may starve the visitor. Then move it to our own CPU. */
	do {
		done = wait_for_completion_timeout(&scan.done, MIGRATE_TIMEOUT);
		set_cpus_allowed_ptr(visitor,
				     cpumask_of(raw_smp_processor_id()));
	} while (!done);
	err = kthread_stop(visitor);
	put_task_struct(visitor);
	return err;
}
