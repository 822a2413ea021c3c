// SPDX-License-Identifier: GPL-2.0
#include "source/tracking/sideband.h"

#include <limits.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/cursor.h"
#include "base/error.h"
#include "base/map.h"
#include "source/host.h"
#include "source/memory_sizes.h"
#include "source/process_tree.h"
#include "source/tracking/cpu_watch.h"
#include "source/tracking/proc_scan.h"

#define SMALL_RING_SIZE (128 * KIB)
#define RECORD_SIZE_MAX (PATH_MAX + 256)

struct urs_sideband {
	/* These belong to the ring thread. */
	struct urs_perf_layout layout;
	struct urs_perf_rings rings;
	/* The events are those of whole CPUs, and so go offline with them. */
	bool cpu_wide;
	u64 ring_size;
	int epoll_fd;
	struct urs_cpu_watch watch;
	u64 last_drain;
	/* A CPU has no ring, so changes to any process may be missing. */
	bool ring_missing;

	/* These belong to the source's reader. */
	struct urs_change_queue queue;
	/* If @filtered, only changes to the pids in @targets are passed on. */
	bool filtered;
	struct urs_map targets;
};

static const struct urs_perf_scope everything;

static void scan_processes(struct urs_sideband *sideband)
{
	struct urs_ids pids = {};

	if (sideband->filtered)
		urs_map_for_each(target, &sideband->targets)
			*urs_vec_push(&pids.list) = target->key;
	else
		urs_host_list_ids("/proc", &pids);
	urs_vec_for_each(pid, &pids.list)
		urs_proc_scan(*pid, urs_host_now(), &sideband->queue);
	urs_vec_free(&pids.list);
}

static void add_targets(struct urs_sideband *sideband,
			const struct urs_ids *ids)
{
	urs_vec_for_each(id, &ids->list)
		urs_map_set(&sideband->targets, urs_host_process_of(*id) ?: *id,
			    true);
}

/* Any thread of a process may map the code that another one runs. */
static int open_rings(struct urs_sideband *sideband,
		      const struct urs_perf_scope *scope)
{
	struct urs_perf_scope processes = { .optional_pids =
						    scope->optional_pids };
	int error;

	add_targets(sideband, &scope->pids);
	add_targets(sideband, &scope->tids);
	urs_map_for_each(target, &sideband->targets)
		*urs_vec_push(&processes.pids.list) = target->key;
	add_targets(sideband, &scope->optional_pids);
	sideband->cpu_wide = !urs_perf_scope_has_tasks(&processes);
	error = urs_perf_rings_open(&sideband->layout.attr, &processes,
				    sideband->ring_size, sideband->epoll_fd,
				    &sideband->rings);
	urs_vec_free(&processes.pids.list);
	return error;
}

/* With the rings open, a process is either found here or reported as a fork. */
static void find_targets(struct urs_sideband *sideband,
			 const struct urs_source_config *config)
{
	struct urs_ids descendants = {};

	if (!config->no_inherit && !config->from_exec)
		urs_find_descendants(&config->pids, &descendants);
	add_targets(sideband, &config->pids);
	add_targets(sideband, &config->tids);
	add_targets(sideband, &descendants);
	urs_vec_free(&descendants.list);
}

/*
 * Beyond RLIMIT_MEMLOCK, a user's perf rings may take 516 KiB for each CPU. Ours
 * must leave some of that to the rings of the samples.
 */
static bool locked_memory_is_short(void)
{
	struct rlimit limit;

	return geteuid() && !getrlimit(RLIMIT_MEMLOCK, &limit) &&
	       limit.rlim_cur < sysconf(_SC_NPROCESSORS_ONLN) * MIB;
}

int urs_sideband_open(const struct urs_source_config *config,
		      const struct urs_perf_scope *scope, int epoll_fd,
		      struct urs_sideband **result)
{
	struct urs_sideband *sideband = urs_new(struct urs_sideband);
	int error;

	sideband->layout.attr = (struct perf_event_attr){
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_TIME,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED,
		.sample_id_all = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.mmap = 1,
		.mmap2 = 1,
		.comm = 1,
		.comm_exec = 1,
		.task = 1,
		.cgroup = config->with_cgroup_ids &&
			  urs_host_perf_has_cgroup2(),
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};
	sideband->epoll_fd = epoll_fd;
	sideband->ring_size =
		scope && locked_memory_is_short() ?
			SMALL_RING_SIZE :
			urs_change_ring_size(sysconf(_SC_NPROCESSORS_ONLN));
	error = open_rings(sideband, scope ?: &everything);
	if (error) {
		urs_sideband_free(sideband);
		return error;
	}
	/* A waker may be of any process. */
	if (!scope && !config->wakers)
		find_targets(sideband, config);
	sideband->filtered = sideband->targets.count;
	if (!config->from_exec || config->wakers)
		scan_processes(sideband);
	*result = sideband;
	return 0;
}

void urs_sideband_free(struct urs_sideband *sideband)
{
	if (!sideband)
		return;
	urs_perf_rings_close(&sideband->rings);
	urs_change_queue_free(&sideband->queue);
	urs_map_free(&sideband->targets);
	free(sideband);
}

struct urs_change *
urs_sideband_first_changes(const struct urs_sideband *sideband, size_t *count)
{
	URS_VEC(struct urs_change) changes = {};

	urs_vec_for_each(queued, &sideband->queue.waiting)
		*urs_vec_push(&changes) = queued->change;
	*count = changes.count;
	return changes.items;
}

static void queue_cgroup(struct urs_change_queue *queue,
			 const struct perf_event_header *header, u64 time)
{
	struct urs_cursor body =
		urs_cursor_over(header + 1, header->size - sizeof(*header));
	struct urs_change change = { URS_CHANGE_CGROUP, .time = time };

	change.cgroup.id = urs_cursor_u64(&body);
	change.cgroup.path = urs_cursor_string(&body);
	if (!body.failed)
		urs_change_queue_add(queue, &change);
}

static void drain(struct urs_sideband *sideband, struct urs_perf_ring *ring,
		  struct urs_sideband_copy *copy)
{
	struct urs_change change, loss = { .type = URS_CHANGE_LOST };
	const struct perf_event_header *header;
	struct urs_record record;
	s64 wall_offset = urs_host_wall_offset();

	urs_perf_ring_snapshot(ring);
	for (; (header = urs_perf_ring_peek(ring));
	     ring->tail += header->size) {
		loss.time = urs_perf_record_time(&sideband->layout, header);
		if (header->type == PERF_RECORD_LOST &&
		    urs_perf_parse_record(&sideband->layout, header, &record) >
			    0)
			copy->lost += record.lost[URS_LOSS_RING_FULL];
		if (header->type == PERF_RECORD_CGROUP)
			queue_cgroup(&copy->changes, header, loss.time);
		/* Tasks outside our pid namespace have pid 0. */
		if (urs_perf_parse_change(&sideband->layout, header, &change) <=
			    0 ||
		    !change.pid)
			continue;
		if (change.type == URS_CHANGE_MAP)
			change.map.file.seen_at = change.time + wall_offset;
		urs_change_queue_add(&copy->changes, &change);
	}
	/* The kernel reports a loss with its next record, which is too late. */
	if (urs_perf_ring_room(ring) <= RECORD_SIZE_MAX) {
		urs_change_queue_add(&copy->changes, &loss);
		copy->incomplete = true;
	}
	urs_perf_ring_release(ring);
}

static bool is_wanted(void *context, const struct urs_change *change)
{
	struct urs_sideband *sideband = context;

	if (!sideband->filtered || change->type == URS_CHANGE_CGROUP)
		return true;
	if (change->type == URS_CHANGE_FORK)
		urs_map_set(&sideband->targets, change->pid,
			    urs_map_get(&sideband->targets,
					change->parent.pid));
	return urs_map_get(&sideband->targets, change->pid);
}

/* Opens @fresh if the CPUs have changed. Returns whether it did. */
static bool renew_rings(struct urs_sideband *sideband,
			struct urs_perf_rings *fresh)
{
	int error;

	if (!sideband->cpu_wide)
		return false;
	if (!sideband->ring_missing &&
	    !urs_cpus_have_changed(&sideband->watch, &sideband->rings))
		return false;
	error = urs_perf_rings_open(&sideband->layout.attr, &everything,
				    sideband->ring_size, sideband->epoll_fd,
				    fresh);
	if (error && !sideband->ring_missing)
		urs_warn(
			"stacks are cut until the CPUs can be watched again: %s",
			urs_error_text());
	sideband->ring_missing = error;
	return !error;
}

void urs_sideband_drain(struct urs_sideband *sideband, u64 time,
			struct urs_sideband_copy *copy)
{
	const struct urs_change loss = { .type = URS_CHANGE_LOST,
					 .time = sideband->last_drain + 1 };
	struct urs_perf_rings fresh = {};

	copy->cpus_changed = renew_rings(sideband, &fresh);
	copy->incomplete = copy->cpus_changed;
	urs_vec_for_each(ring, &sideband->rings.rings)
		drain(sideband, ring, copy);
	/* The changes that a CPU made before it had a ring are missing. */
	if (copy->cpus_changed || sideband->ring_missing)
		urs_change_queue_add(&copy->changes, &loss);
	if (copy->cpus_changed) {
		urs_perf_rings_close(&sideband->rings);
		sideband->rings = fresh;
	}
	sideband->last_drain = time;
}

void urs_sideband_apply(struct urs_sideband *sideband,
			struct urs_sideband_copy *copy, struct urs_round *round)
{
	urs_vec_for_each(queued, &copy->changes.waiting)
		urs_change_queue_add(&sideband->queue, &queued->change);
	if (copy->incomplete) {
		/* A fork may have been lost, so follow every process. */
		sideband->filtered = false;
		scan_processes(sideband);
	}
	round->lost_changes = copy->lost;
	urs_change_queue_release(&sideband->queue, is_wanted, sideband, round);
	urs_change_queue_free(&copy->changes);
	*copy = (struct urs_sideband_copy){};
}
