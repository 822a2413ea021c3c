// SPDX-License-Identifier: GPL-2.0
#include <linux/capability.h>
#include <linux/pid_namespace.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/timekeeping.h>

#include "base/error.h"
#include "capture/known_tops.h"
#include "capture/signal_delivery.h"
#include "control/config.h"
#include "control/params.h"
#include "control/session.h"
#include "control/stack_ops.h"

static DEFINE_MUTEX(totals_lock);
static unsigned int total_sessions;
static u64 total_memory;

static void set_state(struct urs_device_session *session, enum urs_state state)
{
	/* Pairs with urs_session_state(). */
	smp_store_release(&session->state, state);
}

struct urs_device_session *urs_session_create(void)
{
	struct urs_device_session *session =
		kzalloc(sizeof(*session), GFP_KERNEL);

	if (!session)
		return NULL;
	mutex_init(&session->lock);
	mutex_init(&session->reader.lock);
	urs_rings_init(&session->rings, &session->sampling, &session->output);
	urs_output_init(&session->output, &session->rings.growth);
	return session;
}

static int charge(struct urs_device_session *session)
{
	u64 chosen = (u64)READ_ONCE(urs_params.max_memory_mb) * SZ_1M;
	u64 limit = chosen ?: (u64)totalram_pages() * PAGE_SIZE / 4;
	u64 memory = urs_config_memory(&session->sampling.info);
	int err = 0;

	mutex_lock(&totals_lock);
	if (total_sessions >= READ_ONCE(urs_params.max_sessions)) {
		err = urs_refuse(
			&session->error, -EBUSY,
			"max_sessions: the module already has %u sessions",
			total_sessions);
	} else if (total_memory + memory > limit) {
		err = urs_refuse(
			&session->error, -ENOMEM,
			"max_memory_mb: %llu more bytes would take the module's sessions above %llu",
			memory, limit);
	} else if (!total_sessions) {
		err = urs_signal_delivery_watch();
	}
	if (!err) {
		total_sessions++;
		total_memory += memory;
		session->charged_memory = memory;
	}
	mutex_unlock(&totals_lock);
	return err;
}

static void uncharge(struct urs_device_session *session)
{
	if (!session->charged_memory)
		return;
	mutex_lock(&totals_lock);
	if (!--total_sessions)
		urs_signal_delivery_unwatch();
	total_memory -= session->charged_memory;
	mutex_unlock(&totals_lock);
	session->charged_memory = 0;
}

/* Afterwards nothing writes to the channels. */
static void destroy_triggers(struct urs_device_session *session)
{
	bool hooked = session->target_hooks.fork.tracepoint ||
		      session->triggers[UREGSAMPLE_KIND_OFF_CPU];
	unsigned int i;

	WRITE_ONCE(session->sampling.enabled, false);
	for (i = 0; i < URS_KINDS; i++) {
		if (session->triggers[i])
			session->triggers[i]->ops->detach(session->triggers[i]);
	}
	urs_target_detach(&session->target_hooks);
	if (!hooked && !session->triggers[UREGSAMPLE_KIND_EVENT])
		return;

	/* Overflow handlers run with preemption off. */
	synchronize_rcu();
	if (hooked)
		tracepoint_synchronize_unregister();

	/* The counter goes last, as it writes its remaining losses. */
	for (i = URS_KINDS; i--;) {
		if (session->triggers[i])
			session->triggers[i]->ops->destroy(
				session->triggers[i]);
		session->triggers[i] = NULL;
	}
}

static void destroy_samplers(struct urs_sampling *sampling)
{
	unsigned int cpu;

	for (cpu = 0; sampling->samplers && cpu < nr_cpu_ids; cpu++) {
		if (sampling->samplers[cpu])
			urs_sampler_destroy(sampling->samplers[cpu]);
	}
	kfree(sampling->samplers);
	sampling->samplers = NULL;
}

/* Undoes any part of a configuration. */
static void unconfigure(struct urs_device_session *session)
{
	destroy_triggers(session);
	urs_heap_free(session->heap);
	session->heap = NULL;
	urs_output_stop_growth(&session->output);
	destroy_samplers(&session->sampling);
	urs_output_free(&session->output);
	urs_stack_ops_free(&session->sampling);
	kvfree(session->sampling.known_tops);
	session->sampling.known_tops = NULL;
	urs_target_free(&session->sampling.target);
	if (session->sampling.pid_ns)
		put_pid_ns(session->sampling.pid_ns);
	session->sampling.pid_ns = NULL;
	uncharge(session);
}

void urs_session_destroy(struct urs_device_session *session)
{
	unconfigure(session);
	mutex_destroy(&session->reader.lock);
	mutex_destroy(&session->rings.lock);
	mutex_destroy(&session->lock);
	kfree(session);
}

static int create_samplers(struct urs_sampling *sampling,
			   const struct urs_output *output)
{
	u32 machine_budget = READ_ONCE(urs_params.max_cpu_budget);
	unsigned int i;

	sampling->samplers = kcalloc(nr_cpu_ids, sizeof(void *), GFP_KERNEL);
	if (!sampling->samplers)
		return -ENOMEM;
	for (i = 0; i < output->count; i++) {
		struct urs_sampler *sampler = urs_sampler_create(
			sampling, output->channels[i], machine_budget);

		if (IS_ERR(sampler))
			return PTR_ERR(sampler);
		sampling->samplers[sampler->cpu] = sampler;
	}
	return 0;
}

static int create_triggers(struct urs_device_session *session,
			   const struct uregsample_config *config)
{
	struct urs_trigger **event = &session->triggers[UREGSAMPLE_KIND_EVENT];
	int err = 0;

	if (config->event == UREGSAMPLE_EVENT_FUNCTION)
		err = urs_function_create(&session->sampling, config,
					  &session->error, event);
	else if (config->event == UREGSAMPLE_EVENT_HEAP)
		err = urs_heap_create(&session->sampling, &session->error,
				      &session->heap, event);
	else if (config->event != UREGSAMPLE_EVENT_NONE)
		err = urs_counter_create(&session->sampling, &session->error,
					 event);
	if (err || !(config->flags & UREGSAMPLE_CONFIG_OFF_CPU))
		return err;
	return urs_off_cpu_create(&session->sampling,
				  &session->triggers[UREGSAMPLE_KIND_OFF_CPU]);
}

/* @cpus is scratch space. */
static int set_up(struct urs_device_session *session,
		  const struct uregsample_config *config, struct cpumask *cpus)
{
	struct uregsample_error *error = &session->error;
	int err = urs_target_choose_cpus(&session->sampling.target, config,
					 error);

	if (err)
		return err;
	cpumask_copy(cpus, &session->sampling.target.cpus);
	/* A wait that begins on a chosen CPU may end on any. */
	if (config->flags & UREGSAMPLE_CONFIG_OFF_CPU)
		cpumask_or(cpus, cpus, cpu_present_mask);

	urs_config_describe(&session->sampling.info);
	session->sampling.info.ring_count = cpumask_weight(cpus);
	session->sampling.info.max_rings =
		config->flags & UREGSAMPLE_CONFIG_SHARE_RINGS ?
			urs_output_count_hosts(cpus) :
			cpumask_weight(cpus);
	session->sampling.pid_ns = get_pid_ns(task_active_pid_ns(current));
	err = urs_config_resolve(config, &session->sampling.info, error);
	if (!err)
		err = urs_stack_ops_load(&session->sampling, config, error);
	if (!err)
		err = charge(session);
	if (!err)
		err = urs_target_init(&session->sampling.target,
				      &session->target_hooks, config, error);
	if (!err)
		err = urs_output_alloc(
			&session->output, &session->sampling.info, cpus,
			config->wakeup_ms ?: URS_DEFAULT_WAKEUP_MS);
	if (!err)
		err = create_samplers(&session->sampling, &session->output);
	if (!err)
		err = urs_rings_alloc_hosts(&session->rings);
	if (!err)
		err = urs_known_tops_create(&session->sampling.known_tops);
	return err ?: create_triggers(session, config);
}

/* Gives @err a message, unless it has one. */
static int explain(struct urs_device_session *session, int err)
{
	if (session->error.message[0])
		return err;
	if (err == -ENOMEM)
		return urs_refuse(&session->error, err,
				  "the kernel is out of memory");
	return urs_refuse(&session->error, err, "error %d", err);
}

int urs_session_configure(struct urs_device_session *session,
			  const struct uregsample_config *config)
{
	cpumask_var_t cpus;
	int err;

	session->error.message[0] = 0;
	/* Checked again here, as the file may have been handed to someone else. */
	if (!perfmon_capable())
		return urs_refuse(&session->error, -EPERM,
				  "sampling needs CAP_PERFMON");
	if (session->state != URS_NEW)
		return urs_refuse(&session->error, -EBUSY,
				  "the session is already configured");
	if (!zalloc_cpumask_var(&cpus, GFP_KERNEL))
		return explain(session, -ENOMEM);
	err = set_up(session, config, cpus);
	free_cpumask_var(cpus);
	if (err) {
		unconfigure(session);
		return explain(session, err);
	}
	session->error.message[0] = 0;
	urs_reader_init(&session->reader, &session->output,
			&session->sampling.info);
	set_state(session, URS_CONFIGURED);
	return 0;
}

int urs_session_add_probes(struct urs_device_session *session,
			   const struct uregsample_probes *request)
{
	int err;

	session->error.message[0] = 0;
	if (!session->heap || session->state == URS_STOPPED)
		return urs_refuse(
			&session->error, -EBADFD,
			"probes need a HEAP session that has not stopped");
	err = urs_heap_add_probes(session->heap, request, &session->error);
	return err ? explain(session, err) : 0;
}

static void finish(struct urs_device_session *session)
{
	/* Open waits end now, not after the grace periods below. */
	u64 now = ktime_get_mono_fast_ns();
	unsigned int cpu;

	destroy_triggers(session);
	urs_output_stop_growth(&session->output);
	for_each_possible_cpu(cpu) {
		if (session->sampling.samplers[cpu])
			urs_sampler_finish(session->sampling.samplers[cpu]);
	}
	urs_output_finish(&session->output, now);
	set_state(session, URS_STOPPED);
}

int urs_session_start(struct urs_device_session *session)
{
	unsigned int i;

	session->error.message[0] = 0;
	if (session->state != URS_CONFIGURED)
		return urs_refuse(
			&session->error, -EBADFD,
			"a session starts once, after it is configured");
	WRITE_ONCE(session->sampling.enabled, true);
	set_state(session, URS_RUNNING);
	urs_output_start(&session->output);
	for (i = 0; i < URS_KINDS; i++) {
		struct urs_trigger *trigger = session->triggers[i];
		int err = trigger && trigger->ops->start ?
				  trigger->ops->start(trigger) :
				  0;

		if (err) {
			finish(session);
			return explain(session, err);
		}
	}
	return 0;
}

int urs_session_stop(struct urs_device_session *session)
{
	unsigned int i;

	if (session->state == URS_NEW)
		return urs_refuse(&session->error, -EBADFD,
				  "the session is not configured");
	if (session->state == URS_STOPPED)
		return 0;
	for (i = 0; i < URS_KINDS; i++) {
		struct urs_trigger *trigger = session->triggers[i];

		if (trigger && trigger->ops->drain)
			trigger->ops->drain(trigger);
	}
	finish(session);
	return 0;
}

int urs_session_set_recipe(struct urs_device_session *session,
			   const struct uregsample_recipe *request)
{
	int err;

	session->error.message[0] = 0;
	if (session->state == URS_NEW)
		return urs_refuse(&session->error, -EBADFD,
				  "the session is not configured");
	/* Every ring needs room for names, also one that is added just now. */
	mutex_lock(&session->rings.lock);
	err = urs_stack_ops_set_recipe(&session->sampling, request,
				       &session->error);
	mutex_unlock(&session->rings.lock);
	return err ? explain(session, err) : 0;
}
