// SPDX-License-Identifier: GPL-2.0
#include "source/perf/source.h"

#include <errno.h>

#include "base/error.h"
#include "source/host.h"
#include "source/live.h"
#include "source/perf/copy.h"
#include "source/process_tree.h"

struct perf_source {
	struct urs_live live;
	struct urs_perf_event events[URS_LIVE_EVENTS_MAX];
	struct urs_perf_filter filter;
	/* What is needed to open the events of whole CPUs again. */
	struct urs_perf_scope cpu_scope;
	char *cgroup;
};

static struct perf_source *perf_of(struct urs_live *live)
{
	return container_of(live, struct perf_source, live);
}

static int enable(struct urs_live *live)
{
	for (u32 i = 0; i < live->source.info.nr_events; i++) {
		struct urs_perf_event *event = &perf_of(live)->events[i];

		if (!event->layout.attr.enable_on_exec)
			urs_perf_rings_enable(&event->rings, true);
	}
	return 0;
}

static void disable(struct urs_live *live)
{
	for (u32 i = 0; i < live->source.info.nr_events; i++)
		urs_perf_rings_enable(&perf_of(live)->events[i].rings, false);
}

/* A CPU that goes offline loses its events, and one that is new has none. */
static void reopen(struct perf_source *perf, struct urs_perf_event *event)
{
	struct urs_perf_rings fresh = {};

	if (urs_perf_rings_open(&event->layout.attr, &perf->cpu_scope,
				event->rings.rings.items[0].size,
				perf->live.epoll_fd, &fresh)) {
		urs_warn("a CPU that has been offline is not sampled again: %s",
			 urs_error_text());
		return;
	}
	urs_perf_rings_enable(&event->rings, false);
	urs_perf_rings_enable(&fresh, perf->live.enabled);
	event->former_rings = event->rings;
	event->rings = fresh;
}

static void copy_rings(struct urs_live *live, struct urs_ring_copy *copy)
{
	struct perf_source *perf = perf_of(live);

	for (u32 i = 0; i < live->source.info.nr_events; i++) {
		struct urs_perf_event *event = &perf->events[i];

		urs_perf_copy_rings(&event->layout, &event->former_rings,
				    &perf->filter, true, copy);
		urs_perf_rings_close(&event->former_rings);
		urs_perf_copy_rings(&event->layout, &event->rings,
				    &perf->filter, copy->last, copy);
		if (copy->sideband.cpus_changed && !copy->last)
			reopen(perf, event);
	}
}

static int parse(struct urs_live *live, u32 partition, struct urs_cursor *bytes,
		 struct urs_record *record)
{
	return urs_perf_parse_copy(perf_of(live)->events, bytes, record);
}

static void free_perf(struct urs_live *live)
{
	struct perf_source *perf = perf_of(live);

	for (u32 i = 0; i < live->source.info.nr_events; i++)
		urs_perf_rings_close(&perf->events[i].rings);
	urs_vec_free(&perf->filter.pids.list);
	urs_vec_free(&perf->cpu_scope.cpus.list);
	free(perf->cgroup);
	free(perf);
}

static const struct urs_live_ops perf_ops = {
	.name = "perf",
	.enable = enable,
	.disable = disable,
	.copy = copy_rings,
	.parse = parse,
	.free = free_perf,
};

static void warn_of_gaps(const struct urs_source_config *config,
			 const struct urs_event_spec *spec,
			 const struct urs_perf_event *event, const char *name)
{
	if (event->rings.missing_cpus)
		urs_warn("%s is not sampled on %u CPUs, whose PMU lacks it",
			 name, event->rings.missing_cpus);
	/* The other two are the same for every event. */
	if (event->layout.event)
		return;
	if (event->layout.attr.exclude_kernel && !config->user_only &&
	    !spec->user_only)
		urs_warn(
			"time in the kernel is left out: kernel.perf_event_paranoid allows no more");
	if (event->rings.refused_pid)
		urs_warn(
			"processes that only root may sample, such as %u, are left out",
			event->rings.refused_pid);
}

/* Opens the event @index of @list as the source's next. */
static int add_event(struct perf_source *perf,
		     const struct urs_source_config *config,
		     const struct urs_perf_scope *scope,
		     const struct urs_event_list *list, u32 index)
{
	struct urs_source_info *source = &perf->live.source.info;
	struct urs_perf_event *event = &perf->events[source->nr_events];
	struct urs_event_info *info = &source->events[source->nr_events];
	const struct urs_event_config *counter = &list->items[index];
	int error;

	urs_event_spec_describe(&counter->counter, info);
	urs_event_list_name(list, index, info->name);
	error = urs_perf_event_create(config, counter, scope,
				      perf->live.epoll_fd, info, event);
	if (error)
		return error;
	event->layout.event = source->nr_events++;
	urs_vec_for_each(ring, &event->rings.rings) {
		perf->live.ring_bytes += ring->size;
		source->limits.ring_size = ring->size;
	}
	source->limits.stack_size = event->layout.attr.sample_stack_user;
	warn_of_gaps(config, &counter->counter, event, info->name);
	if (config->verbose)
		urs_note(
			"%s: frequency %llu, period %llu; stacks up to %llu bytes; %zu rings of %llu bytes",
			info->name, info->frequency, info->period,
			source->limits.stack_size, event->rings.rings.count,
			source->limits.ring_size);
	return 0;
}

static int add_events(struct perf_source *perf,
		      const struct urs_source_config *config,
		      const struct urs_perf_scope *scope)
{
	struct urs_event_list defaults = {};
	int error = 0;

	for (u32 i = 0; i < config->events.count && !error; i++)
		error = add_event(perf, config, scope, &config->events, i);
	if (config->events.count)
		return error;
	error = urs_event_list_parse("cycles,cpu-clock", &defaults);
	if (!error && add_event(perf, config, scope, &defaults, 0))
		error = add_event(perf, config, scope, &defaults, 1);
	return error;
}

static void add_ids(const struct urs_source_config *config,
		    const struct urs_ids *ids, struct urs_ids *selected)
{
	struct urs_task_status status;

	urs_vec_for_each(id, &ids->list)
		if (!config->has_uid || (urs_task_status_read(*id, &status) &&
					 status.uid == config->uid))
			*urs_vec_push(&selected->list) = *id;
}

/* perf_event_open selects neither by ancestor nor by user, so /proc does. */
static int find_tasks(const struct urs_source_config *config,
		      struct urs_perf_scope *scope)
{
	struct urs_ids descendants = {};

	if (!config->no_inherit && !config->from_exec)
		urs_find_descendants(&config->pids, &descendants);
	add_ids(config, &config->pids, &scope->pids);
	add_ids(config, &config->tids, &scope->tids);
	add_ids(config, &descendants, &scope->optional_pids);
	urs_vec_free(&descendants.list);
	if (!config->has_uid)
		return 0;
	if (!urs_source_config_has_tasks(config))
		urs_find_processes_of(config->uid, &scope->optional_pids);
	if (!urs_perf_scope_has_tasks(scope))
		return urs_fail(
			-ESRCH,
			"user %u has no process to sample, and only the module can wait for one",
			config->uid);
	return 0;
}

/*
 * New threads have to inherit the events, and before Linux 5.13 new processes
 * then do as well. So no_inherit filters the samples.
 */
static void keep_only(struct perf_source *perf,
		      const struct urs_perf_scope *scope)
{
	urs_vec_for_each(pid, &scope->pids.list)
		*urs_vec_push(&perf->filter.pids.list) =
			urs_host_process_of(*pid);
	urs_vec_for_each(tid, &scope->tids.list)
		*urs_vec_push(&perf->filter.pids.list) =
			urs_host_process_of(*tid);
}

static int start(struct perf_source *perf,
		 const struct urs_source_config *config)
{
	const char *feature = urs_source_config_needs_module(config);
	struct urs_live *live = &perf->live;
	struct urs_perf_scope scope;
	int error;

	if (feature)
		return urs_fail(-EOPNOTSUPP, "%s needs the module", feature);
	perf->filter.with_idle = config->with_idle;
	perf->cgroup = config->cgroup ? urs_strdup(config->cgroup) : NULL;
	perf->cpu_scope.cgroup = perf->cgroup;
	perf->cpu_scope.wake_late = config->max_wait;
	urs_vec_for_each(cpu, &config->cpus.list)
		*urs_vec_push(&perf->cpu_scope.cpus.list) = *cpu;
	scope = perf->cpu_scope;
	error = find_tasks(config, &scope);
	error = error ?:
			urs_sideband_open(config, &scope, live->epoll_fd,
					  &live->sideband);
	error = error ?: add_events(perf, config, &scope);
	if (config->no_inherit)
		keep_only(perf, &scope);
	urs_vec_free(&scope.pids.list);
	urs_vec_free(&scope.optional_pids.list);
	urs_vec_free(&scope.tids.list);
	return error ?: urs_live_start(live, config);
}

int urs_perf_source_open(const struct urs_source_config *config,
			 struct urs_source **source)
{
	struct perf_source *perf = urs_new(struct perf_source);
	int error = urs_live_init(&perf->live, &perf_ops, config);

	error = error ?: start(perf, config);
	/* Each event needs a descriptor for each thread on each CPU. */
	if (error == -EMFILE)
		urs_set_error("%s: raise 'ulimit -Hn', or use the module",
			      urs_error_text());
	if (error)
		urs_source_free(&perf->live.source);
	else
		*source = &perf->live.source;
	return error;
}
