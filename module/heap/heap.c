// SPDX-License-Identifier: GPL-2.0
/* The trigger's life, the ends of its targets, and the reader's side. */
#include <linux/binfmts.h>
#include <linux/capability.h>
#include <linux/percpu.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/timekeeping.h>
#include <linux/uaccess.h>
#include <trace/events/sched.h>

#include "base/error.h"
#include "heap/heap.h"
#include "heap/state.h"

static_assert(sizeof(struct urs_block) == URS_HEAP_BLOCK_SIZE);

static struct urs_heap *to_heap(struct urs_trigger *trigger)
{
	return container_of(trigger, struct urs_heap, trigger);
}

/* The lock is held for one block at a time, however many the span has. */
void urs_heap_release(struct urs_heap *heap, const struct urs_span *span,
		      u64 last_id, enum uregsample_free_cause cause)
{
	struct urs_release release = { *span, last_id, ktime_get_mono_fast_ns(),
				       cause };
	bool more;

	do {
		raw_spin_lock(&heap->lock);
		more = urs_blocks_release_next(&heap->blocks, &release);
		raw_spin_unlock(&heap->lock);
	} while (more);
}

/* No other thread of the process is left to allocate. */
static void release_process(struct urs_heap *heap, struct task_struct *task,
			    enum uregsample_free_cause cause)
{
	struct urs_span span = { .process = task->tgid, .end = U64_MAX };

	urs_heap_release(heap, &span, U64_MAX, cause);
	span.is_mapping = true;
	urs_heap_release(heap, &span, U64_MAX, cause);
}

static bool is_followed(struct urs_heap *heap, struct task_struct *task)
{
	const struct urs_sampling *sampling = heap->trigger.sampling;

	return READ_ONCE(sampling->enabled) &&
	       urs_target_lists(&sampling->target, task);
}

/* In the task itself, with preemption off. */
static void on_exit(void *data, struct task_struct *task URS_AND_GROUP_DEAD)
{
	struct urs_heap *heap = data;

	if (!is_followed(heap, task))
		return;
	atomic64_add(task->se.sum_exec_runtime, &heap->target_ns);
	urs_heap_drop_call(heap);
	if (!atomic_read(&task->signal->live))
		release_process(heap, task, UREGSAMPLE_FREE_EXIT);
}

/* Likewise. */
static void on_exec(void *data, struct task_struct *task, pid_t old_pid,
		    struct linux_binprm *binprm)
{
	struct urs_heap *heap = data;

	if (!is_followed(heap, task))
		return;
	urs_heap_drop_call(heap);
	release_process(heap, task, UREGSAMPLE_FREE_EXEC);
}

/* The CPU time so far of the target's threads that on_exit() has yet to add. */
static u64 time_of_living_threads(struct urs_heap *heap)
{
	struct task_struct *process, *thread;
	u64 sum = 0;

	rcu_read_lock();
	for_each_process_thread(process, thread) {
		if (is_followed(heap, thread) &&
		    !(READ_ONCE(thread->flags) & PF_EXITING))
			sum += READ_ONCE(thread->se.sum_exec_runtime);
	}
	rcu_read_unlock();
	return sum;
}

static int heap_start(struct urs_trigger *trigger)
{
	struct urs_heap *heap = to_heap(trigger);

	atomic64_sub(time_of_living_threads(heap), &heap->target_ns);
	return 0;
}

static void heap_drain(struct urs_trigger *trigger)
{
	struct urs_heap *heap = to_heap(trigger);

	urs_hook_detach(&heap->exit_hook);
	atomic64_add(time_of_living_threads(heap), &heap->target_ns);
}

static void heap_detach(struct urs_trigger *trigger)
{
	struct urs_heap *heap = to_heap(trigger);

	urs_uprobe_unregister_all(&heap->registered);
	urs_hook_detach(&heap->exit_hook);
	urs_hook_detach(&heap->exec_hook);
}

static void heap_destroy(struct urs_trigger *trigger)
{
	struct urs_heap *heap = to_heap(trigger);

	kvfree(heap->probes);
	heap->probes = NULL;
}

static const struct urs_trigger_ops heap_ops = {
	.start = heap_start,
	.drain = heap_drain,
	.detach = heap_detach,
	.destroy = heap_destroy,
};

int urs_heap_create(struct urs_sampling *sampling,
		    struct uregsample_error *error, struct urs_heap **result,
		    struct urs_trigger **trigger)
{
	size_t capacity = sampling->info.event_config;
	struct urs_heap *heap;
	int err;

	/* As for FUNCTION: a breakpoint within an instruction corrupts a program. */
	if (!capable(CAP_SYS_ADMIN))
		return urs_refuse(error, -EPERM,
				  "event: HEAP needs CAP_SYS_ADMIN");
	heap = kvzalloc(sizeof(*heap), GFP_KERNEL);
	if (!heap)
		return -ENOMEM;
	heap->trigger = (struct urs_trigger){ &heap_ops, sampling };
	INIT_LIST_HEAD(&heap->registered);
	raw_spin_lock_init(&heap->lock);
	*result = heap;
	*trigger = &heap->trigger;

	heap->probes = kvcalloc(UREGSAMPLE_MAX_PROBES, sizeof(*heap->probes),
				GFP_KERNEL);
	heap->entries = kvcalloc(capacity, sizeof(*heap->entries), GFP_KERNEL);
	heap->probe_hits = alloc_percpu(u64);
	if (!heap->probes || !heap->entries || !heap->probe_hits)
		return -ENOMEM;
	urs_blocks_init(&heap->blocks, heap->entries, capacity);
	err = urs_hook_attach(&heap->exit_hook, sched_process_exit, on_exit,
			      heap);
	if (err)
		return err;
	return urs_hook_attach(&heap->exec_hook, sched_process_exec, on_exec,
			       heap);
}

void urs_heap_free(struct urs_heap *heap)
{
	if (!heap)
		return;
	free_percpu(heap->probe_hits);
	kvfree(heap->entries);
	kvfree(heap);
}

static bool take_free(struct urs_heap *heap, u64 until,
		      struct uregsample_free *record)
{
	bool found;

	raw_spin_lock(&heap->lock);
	found = urs_blocks_take_free(&heap->blocks, until, record);
	raw_spin_unlock(&heap->lock);
	return found;
}

int urs_heap_read(struct urs_heap *heap, struct uregsample_heap *request)
{
	struct uregsample_free __user *frees = u64_to_user_ptr(request->frees);
	struct uregsample_free record;
	unsigned int cpu;
	u32 count = 0;

	while (count < request->count &&
	       take_free(heap, request->until ?: U64_MAX, &record)) {
		if (copy_to_user(frees + count++, &record, sizeof(record)))
			return -EFAULT;
		cond_resched();
	}
	request->count = count;
	request->probe_hits = 0;
	for_each_possible_cpu(cpu)
		request->probe_hits +=
			READ_ONCE(*per_cpu_ptr(heap->probe_hits, cpu));
	request->missed_calls = atomic64_read(&heap->missed_calls);
	request->untracked = READ_ONCE(heap->blocks.untracked);
	request->target_ns =
		READ_ONCE(heap->trigger.sampling->enabled) ?
			0 :
			max_t(s64, atomic64_read(&heap->target_ns), 0);
	return 0;
}
