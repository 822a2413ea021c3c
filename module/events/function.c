// SPDX-License-Identifier: GPL-2.0
/*
 * Function entry, by a uprobe of our own. perf's uprobe events would count on
 * each CPU apart, and insert the breakpoint in every process that maps the file.
 */
#include <linux/capability.h>
#include <linux/namei.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <linux/uprobes.h>
#include <linux/workqueue.h>

#include "base/error.h"
#include "capture/sample.h"
#include "events/gaps.h"
#include "events/trigger.h"
#include "events/uprobe_nop.h"

struct function {
	struct urs_trigger trigger;
	struct uprobe_consumer consumer;
	struct path path;
	struct inode *inode;
	struct uprobe *uprobe;
	bool registered;
	struct work_struct unregister;
	atomic64_t calls;
	u32 seed;
};

static struct function *to_function(struct urs_trigger *trigger)
{
	return container_of(trigger, struct function, trigger);
}

/* Runs in the target, with the ip put back on the function's first instruction. */
static int on_entry(struct uprobe_consumer *consumer,
		    struct pt_regs *frame URS_AND_HANDLER_DATA)
{
	struct function *function =
		container_of(consumer, struct function, consumer);
	struct urs_sampling *sampling = function->trigger.sampling;
	u64 period = sampling->info.period;
	unsigned long flags;
	unsigned int cpu;

	local_irq_save(flags);
	urs_capture_begin();
	cpu = smp_processor_id();
	if (urs_sampling_wants(sampling, current, cpu) &&
	    (period == 1 ||
	     urs_gaps_is_due(atomic64_fetch_inc(&function->calls), period,
			     function->seed)))
		urs_sample_event(sampling->samplers[cpu], frame, period);
	urs_capture_end();
	local_irq_restore(flags);

	/* A child inherits the breakpoint, also where it is no target. */
	if (atomic_read(&current->mm->mm_users) == 1 &&
	    !urs_target_lists(&sampling->target, current))
		return UPROBE_HANDLER_REMOVE;
	return 0;
}

static bool has_listed_thread(const struct urs_target *target,
			      struct task_struct *process, struct mm_struct *mm)
{
	struct task_struct *thread;

	for_each_thread(process, thread) {
		if (READ_ONCE(thread->mm) == mm &&
		    urs_target_lists(target, thread))
			return true;
	}
	return false;
}

/*
 * A new uprobe asks this of every process that maps its file, while no one on
 * the machine can fork. So search all tasks only where an mm has no owner.
 */
static bool has_listed_user(const struct urs_target *target,
			    struct mm_struct *mm)
{
	struct task_struct *process;

#ifdef CONFIG_MEMCG
	process = rcu_dereference(mm->owner);
	/* A fork that fails frees the list of the child's threads at once. */
	if (!process || pid_task(task_pid(process), PIDTYPE_PID) != process)
		return false;
	return has_listed_thread(target, process, mm);
#else
	for_each_process(process) {
		if (has_listed_thread(target, process, mm))
			return true;
	}
	return false;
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

static bool
wants_breakpoint(struct uprobe_consumer *consumer URS_AND_FILTER_CONTEXT,
		 struct mm_struct *mm)
{
	struct function *function =
		container_of(consumer, struct function, consumer);

	return target_uses_mm(&function->trigger.sampling->target, mm);
}

static void unregister(struct work_struct *work)
{
	struct function *function =
		container_of(work, struct function, unregister);

	urs_uprobe_unregister(function->uprobe, function->inode,
			      function->trigger.sampling->info.event_config,
			      &function->consumer);
}

/* A worker does it: a task with SIGKILL pending would leave the breakpoints in. */
static void function_detach(struct urs_trigger *trigger)
{
	struct function *function = to_function(trigger);

	if (!function->registered)
		return;
	queue_work(system_dfl_wq, &function->unregister);
	flush_work(&function->unregister);
}

static void function_destroy(struct urs_trigger *trigger)
{
	struct function *function = to_function(trigger);

	path_put(&function->path);
	kfree(function);
}

static const struct urs_trigger_ops function_ops = {
	.detach = function_detach,
	.destroy = function_destroy,
};

static int find_file(struct function *function, const char __user *user_name,
		     struct uregsample_error *error)
{
	char *name = strndup_user(user_name, PATH_MAX);
	struct path path;
	int err;

	if (IS_ERR(name))
		return urs_refuse(error, PTR_ERR(name),
				  "probe_path: cannot be read");
	err = kern_path(name, LOOKUP_FOLLOW, &path);
	kfree(name);
	if (err)
		return urs_refuse(error, err,
				  "probe_path: cannot be opened (error %d)",
				  err);
	function->path = path;
	if (!d_is_reg(path.dentry))
		return urs_refuse(error, -EINVAL,
				  "probe_path: not a regular file");
	function->inode = d_real_inode(path.dentry);
	return 0;
}

static int register_probe(struct function *function, u64 offset,
			  struct uregsample_error *error)
{
	int err;

	if (offset >= i_size_read(function->inode))
		return urs_refuse(
			error, -EINVAL,
			"event_config: offset %#llx is beyond the file's end",
			offset);
	err = urs_uprobe_refuse_nop(&function->path, offset, error);
	if (err)
		return err;
	function->consumer.handler = on_entry;
	function->consumer.filter = wants_breakpoint;
	function->uprobe = uprobe_register(function->inode, offset, 0,
					   &function->consumer);
	err = PTR_ERR_OR_ZERO(function->uprobe);
	function->registered = !err;
	if (!err || err == -ENOMEM)
		return err;
	return urs_refuse(
		error, -EOPNOTSUPP,
		"event_config: the kernel cannot probe offset %#llx of this file (error %d)",
		offset, err);
}

int urs_function_create(struct urs_sampling *sampling,
			const struct uregsample_config *config,
			struct uregsample_error *error,
			struct urs_trigger **trigger)
{
	struct function *function;
	int err;

	/* As perf: a breakpoint within an instruction corrupts the program. */
	if (!capable(CAP_SYS_ADMIN))
		return urs_refuse(error, -EPERM,
				  "event: FUNCTION needs CAP_SYS_ADMIN");
	function = kzalloc(sizeof(*function), GFP_KERNEL);
	if (!function)
		return -ENOMEM;
	function->trigger = (struct urs_trigger){ &function_ops, sampling };
	function->seed = urs_gaps_seed(&sampling->info);
	INIT_WORK(&function->unregister, unregister);
	*trigger = &function->trigger;
	err = find_file(function, u64_to_user_ptr(config->probe_path), error);
	return err ?: register_probe(function, config->event_config, error);
}
