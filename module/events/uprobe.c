// SPDX-License-Identifier: GPL-2.0
#include <linux/fs.h>
#include <linux/sched/signal.h>
#include <linux/workqueue.h>

#include "base/error.h"
#include "events/uprobe.h"
#include "events/uprobe_nop.h"

struct removal {
	struct work_struct work;
	struct list_head *list;
};

/* It has never been on a run queue, so the fork hook may have yet to list it. */
static bool is_being_forked(const struct task_struct *task)
{
	return !READ_ONCE(task->on_rq) && !READ_ONCE(task->nvcsw);
}

/*
 * A new uprobe asks this of every process that maps its file, while no one on
 * the machine can fork. So search all tasks only where an mm has no owner.
 *
 * A child whose memory has just been copied inherits no breakpoint, and does not
 * show yet whose it is. So it gets one, which its first hit removes if need be.
 */
static bool has_listed_user(const struct urs_target *target,
			    struct mm_struct *mm)
{
	bool lists_children = target->processes && target->inherit;
	struct task_struct *process, *thread;

#ifdef CONFIG_MEMCG
	process = rcu_dereference(mm->owner);
	if (process && lists_children && is_being_forked(process))
		return true;
	/* A fork that fails frees the list of the child's threads at once. */
	if (!process || pid_task(task_pid(process), PIDTYPE_PID) != process)
		return false;
	for_each_thread(process, thread) {
		if (READ_ONCE(thread->mm) == mm &&
		    urs_target_lists(target, thread))
			return true;
	}
	return false;
#else
	for_each_process_thread(process, thread) {
		if (READ_ONCE(thread->mm) != mm)
			continue;
		if (!is_being_forked(thread))
			lists_children = false;
		if (urs_target_lists(target, thread))
			return true;
	}
	return lists_children;
#endif
}

/* Whether a task that uses @mm is a target, or may become one. */
static bool target_uses_mm(const struct urs_target *target,
			   struct mm_struct *mm)
{
	bool found;

	if (!target->processes && !target->threads)
		return true;
	if (mm == current->mm && urs_target_lists(target, current))
		return true;
	rcu_read_lock();
	found = has_listed_user(target, mm);
	rcu_read_unlock();
	return found;
}

/* In a file that has been written to, the offset may be inside an instruction. */
static bool is_unchanged(const struct urs_uprobe *probe)
{
	struct timespec64 modified = inode_get_mtime(probe->inode);

	return timespec64_equal(&modified, &probe->modified);
}

static bool
wants_breakpoint(struct uprobe_consumer *consumer URS_AND_FILTER_CONTEXT,
		 struct mm_struct *mm)
{
	struct urs_uprobe *probe =
		container_of(consumer, struct urs_uprobe, consumer);

	return is_unchanged(probe) && target_uses_mm(probe->target, mm);
}

int urs_uprobe_verdict(const struct urs_uprobe *probe)
{
	/* A child inherits the breakpoint, also where it is no target. */
	if (atomic_read(&current->mm->mm_users) == 1 &&
	    !urs_target_lists(probe->target, current))
		return UPROBE_HANDLER_REMOVE;
	return 0;
}

int urs_uprobe_register(struct urs_uprobe *probe, const struct path *path,
			struct list_head *list, const char *field,
			struct uregsample_error *error)
{
	int err;

	probe->inode = d_real_inode(path->dentry);
	probe->modified = inode_get_mtime(probe->inode);
	if (probe->offset >= i_size_read(probe->inode))
		return urs_refuse(error, -EINVAL,
				  "%s: offset %#llx is beyond the file's end",
				  field, probe->offset);
	err = urs_uprobe_refuse_nop(path, probe->offset, field, error);
	if (err)
		return err;
	probe->consumer.filter = wants_breakpoint;
	probe->handle = uprobe_register(probe->inode, probe->offset, 0,
					&probe->consumer);
	err = PTR_ERR_OR_ZERO(probe->handle);
	if (err == -ENOMEM)
		return err;
	if (err)
		return urs_refuse(
			error, -EOPNOTSUPP,
			"%s: the kernel cannot probe offset %#llx of this file (error %d)",
			field, probe->offset, err);
	probe->path = *path;
	path_get(&probe->path);
	list_add(&probe->link, list);
	return 0;
}

static void remove_probes(struct work_struct *work)
{
	struct removal *removal = container_of(work, struct removal, work);
	struct urs_uprobe *probe;

	list_for_each_entry(probe, removal->list, link)
		urs_uprobe_unregister_nosync(probe->handle, probe->inode,
					     probe->offset, &probe->consumer);
	uprobe_unregister_sync();
}

/* A worker does it: a task with SIGKILL pending would leave the breakpoints in. */
void urs_uprobe_unregister_all(struct list_head *list)
{
	struct removal removal = { .list = list };
	struct urs_uprobe *probe;

	if (list_empty(list))
		return;
	INIT_WORK_ONSTACK(&removal.work, remove_probes);
	queue_work(system_dfl_wq, &removal.work);
	flush_work(&removal.work);
	destroy_work_on_stack(&removal.work);
	list_for_each_entry(probe, list, link)
		path_put(&probe->path);
	INIT_LIST_HEAD(list);
}
