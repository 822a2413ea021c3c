// SPDX-License-Identifier: GPL-2.0
/*
 * Function entry, by a uprobe of our own. perf's uprobe events would count on
 * each CPU apart, and plant the breakpoint in every process that maps the file.
 */
#include <linux/capability.h>
#include <linux/namei.h>
#include <linux/sched.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <linux/uprobes.h>
#include <linux/workqueue.h>

#include "error.h"
#include "sample.h"
#include "session.h"
#include "uprobe_nop.h"

struct function {
	struct urs_source source;
	struct uprobe_consumer consumer;
	struct path path;
	struct inode *inode;
	struct uprobe *uprobe;
	bool registered;
	struct work_struct unregister;
	atomic64_t calls;
};

static struct function *to_function(struct urs_source *source)
{
	return container_of(source, struct function, source);
}

/* In the target, with the ip put back on the function's first instruction. */
static int on_entry(struct uprobe_consumer *consumer,
		    struct pt_regs *frame URS_AND_HANDLER_DATA)
{
	struct function *function =
		container_of(consumer, struct function, consumer);
	struct urs_session *session = function->source.session;
	u64 period = session->info.period;
	unsigned long flags;
	unsigned int cpu;

	local_irq_save(flags);
	cpu = smp_processor_id();
	if (urs_session_wants(session, current, cpu) &&
	    (period == 1 ||
	     atomic64_inc_return(&function->calls) % period == 0))
		urs_sample_event(session->channel_of[cpu], frame, period);
	local_irq_restore(flags);

	/* A child inherits the breakpoint, also where it is no target. */
	if (atomic_read(&current->mm->mm_users) == 1 &&
	    !urs_target_lists(&session->target, current))
		return UPROBE_HANDLER_REMOVE;
	return 0;
}

static bool
wants_breakpoint(struct uprobe_consumer *consumer URS_AND_FILTER_CONTEXT,
		 struct mm_struct *mm)
{
	struct function *function =
		container_of(consumer, struct function, consumer);

	return urs_target_uses_mm(&function->source.session->target, mm);
}

static void unregister(struct work_struct *work)
{
	struct function *function =
		container_of(work, struct function, unregister);

	urs_uprobe_unregister(function->uprobe, function->inode,
			      function->source.session->info.event_config,
			      &function->consumer);
}

/* By a worker: a task with SIGKILL pending would leave the breakpoints in. */
static void function_detach(struct urs_source *source)
{
	struct function *function = to_function(source);

	if (!function->registered)
		return;
	queue_work(system_dfl_wq, &function->unregister);
	flush_work(&function->unregister);
}

static void function_destroy(struct urs_source *source)
{
	struct function *function = to_function(source);

	path_put(&function->path);
	kfree(function);
}

static const struct urs_source_ops function_ops = {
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
		return urs_fail(error, PTR_ERR(name),
				"probe_path: cannot be read");
	err = kern_path(name, LOOKUP_FOLLOW, &path);
	kfree(name);
	if (err)
		return urs_fail(error, err,
				"probe_path: cannot be opened (error %d)", err);
	function->path = path;
	if (!d_is_reg(path.dentry))
		return urs_fail(error, -EINVAL,
				"probe_path: not a regular file");
	function->inode = d_real_inode(path.dentry);
	return 0;
}

static int plant(struct function *function, u64 offset,
		 struct uregsample_error *error)
{
	int err;

	if (offset >= i_size_read(function->inode))
		return urs_fail(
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
	return urs_fail(
		error, -EOPNOTSUPP,
		"event_config: the kernel cannot probe offset %#llx of this file (error %d)",
		offset, err);
}

int urs_function_create(struct urs_session *session,
			const struct uregsample_config *config,
			struct urs_source **source)
{
	struct uregsample_error *error = &session->error;
	struct function *function;
	int err;

	/* As perf: a breakpoint within an instruction corrupts the program. */
	if (!capable(CAP_SYS_ADMIN))
		return urs_fail(error, -EPERM,
				"event: FUNCTION needs CAP_SYS_ADMIN");
	function = kzalloc(sizeof(*function), GFP_KERNEL);
	if (!function)
		return -ENOMEM;
	function->source = (struct urs_source){ &function_ops, session };
	INIT_WORK(&function->unregister, unregister);
	*source = &function->source;
	err = find_file(function, u64_to_user_ptr(config->probe_path), error);
	return err ?: plant(function, config->event_config, error);
}
