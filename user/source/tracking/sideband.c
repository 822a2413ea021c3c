// SPDX-License-Identifier: GPL-2.0
#include "source/tracking/sideband.h"

#include <limits.h>

#include "base/clock.h"
#include "base/cursor.h"
#include "base/error.h"
#include "base/map.h"
#include "source/host.h"
#include "source/perf/rings.h"
#include "source/tracking/cpu_watch.h"
#include "source/tracking/proc_scan.h"

#define RING_SIZE (512 * KIB)
#define RECORD_SIZE_MAX (PATH_MAX + 256)

struct urs_sideband {
	struct urs_perf_layout layout;
	struct urs_perf_rings rings;
	struct urs_change_queue queue;
	s64 wall_offset;
	/* If @filtered, only changes to the pids in @targets are passed on. */
	bool filtered;
	struct urs_map targets;
	/* The events are those of whole CPUs, and so go offline with them. */
	bool cpu_wide;
	int epoll_fd;
	struct urs_cpu_watch watch;
	u64 last_round;
	/* A CPU has no ring, so changes to any process may be missing. */
	bool ring_missing;
};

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
		urs_map_set(&sideband->targets, urs_host_process_of(*id), true);
}

int urs_sideband_open(const struct urs_source_config *config, bool privileged,
		      int epoll_fd, struct urs_sideband **result)
{
	struct urs_sideband *sideband = urs_new(struct urs_sideband);
	struct urs_source_config scope = {};
	struct urs_ids *pids = &scope.pids;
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
	sideband->filtered = urs_source_config_has_tasks(config);
	add_targets(sideband, &config->pids);
	add_targets(sideband, &config->tids);
	/* Any thread of a process may map the code that another one runs. */
	if (!privileged)
		urs_map_for_each(target, &sideband->targets)
			*urs_vec_push(&pids->list) = target->key;
	sideband->cpu_wide = !pids->list.count;
	sideband->epoll_fd = epoll_fd;
	error = urs_perf_rings_open(&sideband->layout.attr, &scope, RING_SIZE,
				    epoll_fd, &sideband->rings);
	urs_vec_free(&pids->list);
	if (error) {
		urs_sideband_free(sideband);
		return error;
	}
	if (!config->from_exec)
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

static void queue_cgroup(struct urs_sideband *sideband,
			 const struct perf_event_header *header, u64 time)
{
	struct urs_cursor body =
		urs_cursor_over(header + 1, header->size - sizeof(*header));
	struct urs_change change = { URS_CHANGE_CGROUP, .time = time };

	change.cgroup.id = urs_cursor_u64(&body);
	change.cgroup.path = urs_cursor_string(&body);
	if (!body.failed)
		urs_change_queue_add(&sideband->queue, &change);
}

/* Returns false if the ring has been so full that it may have lost some. */
static bool drain(struct urs_sideband *sideband, struct urs_perf_ring *ring,
		  struct urs_round *round)
{
	struct urs_change change, loss = { .type = URS_CHANGE_LOST };
	const struct perf_event_header *header;
	struct urs_record record;
	bool complete;

	urs_perf_ring_snapshot(ring);
	for (; (header = urs_perf_ring_peek(ring));
	     ring->tail += header->size) {
		loss.time = urs_perf_record_time(&sideband->layout, header);
		if (header->type == PERF_RECORD_LOST &&
		    urs_perf_parse_record(&sideband->layout, header, &record) >
			    0)
			round->lost_changes += record.lost[URS_LOSS_RING_FULL];
		if (header->type == PERF_RECORD_CGROUP)
			queue_cgroup(sideband, header, loss.time);
		/* Tasks outside our pid namespace have pid 0. */
		if (urs_perf_parse_change(&sideband->layout, header, &change) <=
			    0 ||
		    !change.pid)
			continue;
		if (change.type == URS_CHANGE_MAP)
			change.map.file.seen_at =
				change.time + sideband->wall_offset;
		urs_change_queue_add(&sideband->queue, &change);
	}
	/* The kernel reports a loss with its next record, which is too late. */
	complete = urs_perf_ring_room(ring) > RECORD_SIZE_MAX;
	urs_perf_ring_release(ring);
	if (!complete)
		urs_change_queue_add(&sideband->queue, &loss);
	return complete;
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
	static const struct urs_source_config everything;
	int error;

	if (!sideband->cpu_wide)
		return false;
	if (!sideband->ring_missing &&
	    !urs_cpus_have_changed(&sideband->watch, &sideband->rings))
		return false;
	error = urs_perf_rings_open(&sideband->layout.attr, &everything,
				    RING_SIZE, sideband->epoll_fd, fresh);
	if (error && !sideband->ring_missing)
		urs_warn(
			"stacks are cut until the CPUs can be watched again: %s",
			urs_error_text());
	sideband->ring_missing = error;
	return !error;
}

bool urs_sideband_read(struct urs_sideband *sideband, struct urs_round *round)
{
	const struct urs_change loss = { .type = URS_CHANGE_LOST,
					 .time = sideband->last_round + 1 };
	struct urs_perf_rings fresh = {};
	bool renewed = renew_rings(sideband, &fresh);
	bool complete = !renewed;

	sideband->wall_offset = urs_host_wall_offset();
	urs_vec_for_each(ring, &sideband->rings.rings)
		complete &= drain(sideband, ring, round);
	/* The changes that a CPU made before it had a ring are missing. */
	if (renewed || sideband->ring_missing)
		urs_change_queue_add(&sideband->queue, &loss);
	if (renewed) {
		urs_perf_rings_close(&sideband->rings);
		sideband->rings = fresh;
	}
	if (!complete) {
		/* A fork may have been lost, so follow every process. */
		sideband->filtered = false;
		scan_processes(sideband);
	}
	urs_change_queue_release(&sideband->queue, is_wanted, sideband, round);
	sideband->last_round = round->time;
	return renewed;
}
