// SPDX-License-Identifier: GPL-2.0
/*
 * One perf event on each CPU, whatever the target: events that a task passes on
 * to its children start from a full period, and so miss short ones.
 */
#include <linux/cpuhotplug.h>
#include <linux/slab.h>
#include <linux/workqueue.h>
#include <trace/events/sched.h>

#include "base/hook.h"
#include "events/counter_attr.h"
#include "events/isolated_cpus.h"
#include "events/overflow.h"
#include "events/trigger.h"

struct counter_cpu {
	struct perf_event *event;
	bool stale; /* the event is put off, or the CPU has come online since */
	struct urs_overflow overflow;
};

struct counter {
	struct urs_trigger trigger;
	struct perf_event_attr attr;
	struct hlist_node hotplug;
	bool watches_hotplug;
	bool is_chosen; /* attr has passed every check, and events are wanted */
	struct urs_hook switch_hook;
	struct urs_isolated_cpus isolated;
	struct work_struct reopen;
	struct mutex lock; /* protects attr and the events */
	struct counter_cpu *cpus[];
};

static enum cpuhp_state hotplug_state;

static struct counter *to_counter(struct urs_trigger *trigger)
{
	return container_of(trigger, struct counter, trigger);
}

static void close_event(struct counter_cpu *state)
{
	if (state && state->event) {
		urs_weight_set_event(&state->overflow.weight, NULL);
		perf_event_release_kernel(state->event);
		state->event = NULL;
	}
}

static void close_events(struct counter *counter)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		close_event(counter->cpus[cpu]);
}

static int open_event(struct counter *counter, unsigned int cpu)
{
	bool software =
		urs_counter_is_software(&counter->trigger.sampling->info);
	struct counter_cpu *state = counter->cpus[cpu];
	struct perf_event *event;

	close_event(state);
	event = perf_event_create_kernel_counter(
		&counter->attr, cpu, NULL,
		software ? urs_overflow_software : urs_overflow_hardware,
		&state->overflow);
	if (IS_ERR(event))
		return PTR_ERR(event);
	state->event = event;
	if (software)
		return 0;
	if (!urs_counter_can_sample(event, cpu)) {
		close_event(state);
		return -EOPNOTSUPP;
	}
	urs_weight_set_event(&state->overflow.weight, event);
	return 0;
}

static bool is_unvisited(const struct counter *counter, unsigned int cpu)
{
	return cpumask_test_cpu(cpu, &counter->isolated.unvisited);
}

/* A CPU that goes offline takes its event with it, for good. */
static void reopen_events(struct work_struct *work)
{
	struct counter *counter = container_of(work, struct counter, reopen);
	unsigned int cpu;

	mutex_lock(&counter->lock);
	for_each_possible_cpu(cpu) {
		struct counter_cpu *state = counter->cpus[cpu];
		int err;

		if (!counter->is_chosen || !state || !READ_ONCE(state->stale) ||
		    is_unvisited(counter, cpu))
			continue;
		/* Cleared first, so that a CPU that returns again is not missed. */
		smp_store_mb(state->stale, false);
		err = open_event(counter, cpu);
		if (err && err != -ENODEV)
			pr_notice_ratelimited(
				"CPU %u cannot be sampled: error %d\n", cpu,
				err);
	}
	mutex_unlock(&counter->lock);
}

/* Making an event may need the hotplug lock, which is held here. */
static int on_cpu_online(unsigned int cpu, struct hlist_node *node)
{
	struct counter *counter = container_of(node, struct counter, hotplug);

	if (counter->cpus[cpu]) {
		WRITE_ONCE(counter->cpus[cpu]->stale, true);
		queue_work(system_dfl_wq, &counter->reopen);
	}
	return 0;
}

/* Leaves the event to reopen_events(), and answers as an offline CPU does. */
static int put_off_event(struct counter *counter, unsigned int cpu)
{
	WRITE_ONCE(counter->cpus[cpu]->stale, true);
	return -ENODEV;
}

/* Where no other CPU has the event, an isolated one must show that it exists. */
static int try_isolated_cpus(struct counter *counter, int result)
{
	unsigned int cpu;

	for_each_online_cpu(cpu) {
		if (result != -ENODEV && result != -ENOENT)
			break;
		if (!counter->cpus[cpu] ||
		    !READ_ONCE(counter->cpus[cpu]->stale))
			continue;
		result = open_event(counter, cpu);
		close_event(counter->cpus[cpu]);
	}
	return result;
}

/* Succeeds if some CPU has the event: those of a hybrid machine differ. */
static int open_events(struct counter *counter)
{
	struct uregsample_info *info = &counter->trigger.sampling->info;
	int result = -ENODEV;
	unsigned int cpu;

	close_events(counter);
	info->missing_cpus = 0;
	for_each_online_cpu(cpu) {
		int err;

		if (!counter->cpus[cpu])
			continue;
		err = is_unvisited(counter, cpu) ? put_off_event(counter, cpu) :
						   open_event(counter, cpu);
		if (err == -ENOENT)
			info->missing_cpus++;
		else if (err && err != -ENODEV)
			return err;
		if (result && err != -ENODEV)
			result = err;
	}
	return try_isolated_cpus(counter, result);
}

/*
 * To the kprobe and uprobe PMUs, config1 and config2 are pointers and addresses.
 * A module cannot look a PMU up by its type, but those two refuse zeros. So the
 * client's values go only to a PMU that has been seen to sample without them.
 */
static int open_checked_events(struct counter *counter)
{
	struct perf_event_attr *attr = &counter->attr;
	u64 config1 = attr->config1, config2 = attr->config2;
	int err;

	attr->config1 = 0;
	attr->config2 = 0;
	err = open_events(counter);
	attr->config1 = config1;
	attr->config2 = config2;
	return err || !(config1 | config2) ? err : open_events(counter);
}

static int try_event(struct counter *counter, u32 event, u64 event_config,
		     struct uregsample_error *error)
{
	struct uregsample_info *info = &counter->trigger.sampling->info;
	int err;

	info->event = event;
	info->event_config = event_config;
	err = urs_counter_fill_attr(&counter->attr, info, error);
	if (err)
		return err;
	do {
		err = open_checked_events(counter);
	} while (err && err != -ENOMEM &&
		 urs_counter_relax_attr(&counter->attr));
	return urs_counter_explain(info, err, error);
}

static int choose_event(struct counter *counter, struct uregsample_error *error)
{
	const struct uregsample_info *info = &counter->trigger.sampling->info;
	int err;

	if (info->event != UREGSAMPLE_EVENT_DEFAULT)
		return try_event(counter, info->event, info->event_config,
				 error);
	err = try_event(counter, UREGSAMPLE_EVENT_HARDWARE,
			PERF_COUNT_HW_CPU_CYCLES, error);
	if (!err || err == -ENOMEM || info->precise)
		return err;
	return try_event(counter, UREGSAMPLE_EVENT_SOFTWARE,
			 PERF_COUNT_SW_CPU_CLOCK, error);
}

static void on_switch(void *data, bool preempt, struct task_struct *prev,
		      struct task_struct *next URS_AND_PREV_STATE)
{
	struct counter *counter = data;
	struct counter_cpu *state = counter->cpus[smp_processor_id()];

	if (state)
		urs_overflow_before_switch(&state->overflow);
}

static int counter_start(struct urs_trigger *trigger)
{
	struct counter *counter = to_counter(trigger);
	unsigned int cpu;

	/* Should this fail, more samples are UREGSAMPLE_USER_SWITCHED. */
	if (!urs_counter_is_software(&trigger->sampling->info))
		urs_hook_attach(&counter->switch_hook, sched_switch, on_switch,
				counter);

	mutex_lock(&counter->lock);
	counter->attr.disabled = 0;
	for_each_possible_cpu(cpu) {
		if (counter->cpus[cpu] && counter->cpus[cpu]->event)
			perf_event_enable(counter->cpus[cpu]->event);
	}
	mutex_unlock(&counter->lock);
	return 0;
}

static void counter_detach(struct urs_trigger *trigger)
{
	struct counter *counter = to_counter(trigger);

	if (counter->watches_hotplug)
		cpuhp_state_remove_instance_nocalls(hotplug_state,
						    &counter->hotplug);
	mutex_lock(&counter->lock);
	counter->is_chosen = false;
	close_events(counter);
	mutex_unlock(&counter->lock);
	/* The hooks run with interrupts off, so the handler's grace period covers them. */
	urs_hook_detach(&counter->switch_hook);
	urs_isolated_cpus_detach(&counter->isolated);
}

static void counter_destroy(struct urs_trigger *trigger)
{
	struct counter *counter = to_counter(trigger);
	unsigned int cpu;

	urs_isolated_cpus_flush(&counter->isolated);
	cancel_work_sync(&counter->reopen);
	for_each_possible_cpu(cpu) {
		if (counter->cpus[cpu])
			urs_overflow_flush(&counter->cpus[cpu]->overflow);
		kfree(counter->cpus[cpu]);
	}
	mutex_destroy(&counter->lock);
	kfree(counter);
}

static const struct urs_trigger_ops counter_ops = {
	.start = counter_start,
	.detach = counter_detach,
	.destroy = counter_destroy,
};

static int alloc_cpus(struct counter *counter)
{
	struct urs_sampling *sampling = counter->trigger.sampling;
	unsigned int cpu;

	for_each_cpu(cpu, &sampling->target.cpus) {
		struct counter_cpu *state = kzalloc_node(
			sizeof(*state), GFP_KERNEL, urs_node_of(cpu));

		if (!state)
			return -ENOMEM;
		urs_overflow_init(&state->overflow, sampling->samplers[cpu]);
		counter->cpus[cpu] = state;
	}
	return 0;
}

int urs_counter_create(struct urs_sampling *sampling,
		       struct uregsample_error *error,
		       struct urs_trigger **trigger)
{
	struct counter *counter;
	int err;

	counter = kzalloc(struct_size(counter, cpus, nr_cpu_ids), GFP_KERNEL);
	if (!counter)
		return -ENOMEM;
	counter->trigger = (struct urs_trigger){ &counter_ops, sampling };
	INIT_WORK(&counter->reopen, reopen_events);
	mutex_init(&counter->lock);
	*trigger = &counter->trigger;

	err = alloc_cpus(counter);
	if (!err && urs_counter_interrupts(&sampling->info))
		err = urs_isolated_cpus_watch(&counter->isolated,
					      &sampling->target,
					      &counter->reopen);
	if (err)
		return err;
	/* The lock holds reopen back until the event is chosen. */
	mutex_lock(&counter->lock);
	err = cpuhp_state_add_instance_nocalls(hotplug_state,
					       &counter->hotplug);
	counter->watches_hotplug = !err;
	if (!err)
		err = choose_event(counter, error);
	counter->is_chosen = !err;
	mutex_unlock(&counter->lock);
	return err;
}

int urs_counter_init(void)
{
	int state = cpuhp_setup_state_multi(
		CPUHP_AP_ONLINE_DYN, "uregsample:online", on_cpu_online, NULL);

	if (state < 0)
		return state;
	hotplug_state = state;
	return 0;
}

void urs_counter_exit(void)
{
	cpuhp_remove_multi_state(hotplug_state);
}
