// SPDX-License-Identifier: GPL-2.0
/*
 * Function entry, by a uprobe of our own. perf's uprobe events would count on
 * each CPU apart.
 */
#include <linux/capability.h>
#include <linux/namei.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "base/error.h"
#include "capture/sample.h"
#include "events/gaps.h"
#include "events/trigger.h"
#include "events/uprobe.h"

struct function {
	struct urs_trigger trigger;
	struct urs_uprobe probe;
	struct list_head registered;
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
		container_of(consumer, struct function, probe.consumer);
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
	return urs_uprobe_verdict(&function->probe);
}

static void function_detach(struct urs_trigger *trigger)
{
	urs_uprobe_unregister_all(&to_function(trigger)->registered);
}

static void function_destroy(struct urs_trigger *trigger)
{
	kfree(to_function(trigger));
}

static const struct urs_trigger_ops function_ops = {
	.detach = function_detach,
	.destroy = function_destroy,
};

static int probe_file(struct function *function, const char __user *user_name,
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
	if (d_is_reg(path.dentry))
		err = urs_uprobe_register(&function->probe, &path,
					  &function->registered, "event_config",
					  error);
	else
		err = urs_refuse(error, -EINVAL,
				 "probe_path: not a regular file");
	path_put(&path);
	return err;
}

int urs_function_create(struct urs_sampling *sampling,
			const struct uregsample_config *config,
			struct uregsample_error *error,
			struct urs_trigger **trigger)
{
	struct function *function;

	/* As perf: a breakpoint within an instruction corrupts the program. */
	if (!capable(CAP_SYS_ADMIN))
		return urs_refuse(error, -EPERM,
				  "event: FUNCTION needs CAP_SYS_ADMIN");
	function = kzalloc(sizeof(*function), GFP_KERNEL);
	if (!function)
		return -ENOMEM;
	function->trigger = (struct urs_trigger){ &function_ops, sampling };
	function->seed = urs_gaps_seed(&sampling->info);
	function->probe.consumer.handler = on_entry;
	function->probe.target = &sampling->target;
	function->probe.offset = config->event_config;
	INIT_LIST_HEAD(&function->registered);
	*trigger = &function->trigger;
	return probe_file(function, u64_to_user_ptr(config->probe_path), error);
}
