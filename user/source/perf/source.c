// SPDX-License-Identifier: GPL-2.0
#include "source/perf/source.h"

#include <errno.h>

#include "base/error.h"
#include "source/host.h"
#include "source/live.h"
#include "source/perf/copy.h"
#include "source/process_tree.h"

struct ring {
	const struct urs_perf_event *event;
	struct urs_perf_ring *ring;
};

struct perf_source {
	struct urs_live live;
	struct urs_perf_event events[URS_LIVE_EVENTS_MAX];
	URS_VEC(struct ring) rings; /* of all events */
	/*
	 * With no_inherit, the processes to sample. New threads have to inherit
	 * the events, and before Linux 5.13 new processes then do as well.
	 */
	struct urs_ids only_pids;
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

static void copy_ring(struct urs_live *live, u32 index,
		      struct urs_ring_copy *copy)
{
	struct perf_source *perf = perf_of(live);
	const struct ring *ring = &perf->rings.items[index];

	urs_perf_copy_ring(ring->event, ring->ring, &perf->only_pids, copy);
}

static int parse(struct urs_live *live, u32 index, struct urs_cursor *bytes,
		 struct urs_record *record)
{
	return urs_perf_parse_copy(perf_of(live)->rings.items[index].event,
				   bytes, record);
}

static void free_perf(struct urs_live *live)
{
	struct perf_source *perf = perf_of(live);

	for (u32 i = 0; i < live->source.info.nr_events; i++)
		urs_perf_rings_close(&perf->events[i].rings);
	urs_vec_free(&perf->rings);
	urs_vec_free(&perf->only_pids.list);
	free(perf);
}

static const struct urs_live_ops perf_ops = {
	.name = "perf",
	.enable = enable,
	.disable = disable,
	.copy = copy_ring,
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
		*urs_vec_push(&perf->rings) = (struct ring){ event, ring };
		perf->live.nr_rings++;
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

static void list_only_pids(struct perf_source *perf,
			   const struct urs_perf_scope *scope)
{
	urs_vec_for_each(pid, &scope->pids.list)
		*urs_vec_push(&perf->only_pids.list) =
			urs_host_process_of(*pid);
	urs_vec_for_each(tid, &scope->tids.list)
		*urs_vec_push(&perf->only_pids.list) =
			urs_host_process_of(*tid);
}

static int start(struct perf_source *perf,
		 const struct urs_source_config *config)
{
	const char *feature = urs_source_config_needs_module(config);
	struct urs_live *live = &perf->live;
	struct urs_perf_scope scope = {
		.cpus = config->cpus,
		.cgroup = config->cgroup,
		.wake_late = config->max_wait,
	};
	int error;

	if (feature)
		return urs_fail(-EOPNOTSUPP, "%s needs the module", feature);
	error = find_tasks(config, &scope);
	error = error ?:
			urs_sideband_open(config, &scope, live->epoll_fd,
					  &live->sideband);
	error = error ?: add_events(perf, config, &scope);
	if (config->no_inherit)
		list_only_pids(perf, &scope);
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
	if (error)
		urs_source_free(&perf->live.source);
	else
		*source = &perf->live.source;
	return error;
}
