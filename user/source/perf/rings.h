/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SOURCE_PERF_RINGS_H
#define URS_SOURCE_PERF_RINGS_H

#include "base/parse.h"
#include "source/perf/record.h"

/* One perf event for some tasks, with a ring on each CPU. */

struct urs_perf_ring {
	struct perf_event_mmap_page *page;
	const u8 *data;
	u64 size;
	u64 head;
	u64 tail;
	/* The events that write to it, and the losses that it has reported. */
	u32 first_fd;
	u32 nr_fds;
	u64 reported_lost;
	void *unwrapped; /* a record that wraps is put together here */
};

struct urs_perf_rings {
	URS_VEC(struct urs_perf_ring) rings;
	URS_VEC(int) fds;
	u32 missing_cpus; /* whose PMU lacks the event */
	u32 refused_pid; /* one of the optional pids that was skipped, or 0 */
};

/* Where an event counts. Without any pids or tids: in every task. */
struct urs_perf_scope {
	struct urs_ids pids; /* with their threads and later children */
	struct urs_ids optional_pids; /* the same, but skipped if we may not */
	struct urs_ids tids;
	struct urs_ids cpus; /* none: all that are online */
	const char *cgroup;
	/* Wake the reader only when a ring is half full. */
	bool wake_late;
};

static inline bool urs_perf_scope_has_tasks(const struct urs_perf_scope *scope)
{
	return scope->pids.list.count || scope->optional_pids.list.count ||
	       scope->tids.list.count;
}

/*
 * Opens @attr in @scope. The rings have @size bytes, or less where locked
 * memory is short, and wake @epoll_fd.
 */
int urs_perf_rings_open(const struct perf_event_attr *attr,
			const struct urs_perf_scope *scope, u64 size,
			int epoll_fd, struct urs_perf_rings *rings);
void urs_perf_rings_enable(struct urs_perf_rings *rings, bool on);
void urs_perf_rings_close(struct urs_perf_rings *rings);

/* perf_event_open(2), returning -errno. */
int urs_perf_event_open(struct perf_event_attr *attr, int pid, int cpu,
			unsigned long flags);

/* Sets a function to try after EACCES. Call it before starting any thread. */
typedef int urs_perf_event_opener(const struct perf_event_attr *attr, int pid,
				  int cpu, unsigned long flags);
void urs_perf_event_set_fallback(urs_perf_event_opener *fallback);

/* Fixes how far the ring will be read. Returns how many bytes that is. */
u64 urs_perf_ring_snapshot(struct urs_perf_ring *ring);
/* The record at the tail, or NULL once the snapshot has been read. */
const struct perf_event_header *urs_perf_ring_peek(struct urs_perf_ring *ring);
/* The samples that the kernel has counted as lost; 0 before Linux 6.0. */
u64 urs_perf_ring_lost(const struct urs_perf_rings *rings,
		       const struct urs_perf_ring *ring);
/* Only for a read_format of PERF_FORMAT_TOTAL_TIME_ENABLED. */
u64 urs_perf_ring_time_enabled(const struct urs_perf_rings *rings,
			       const struct urs_perf_ring *ring);
/* Gives the kernel back the room up to the tail. */
void urs_perf_ring_release(struct urs_perf_ring *ring);
/* The room that the kernel has for new records right now. */
u64 urs_perf_ring_room(const struct urs_perf_ring *ring);

#endif
