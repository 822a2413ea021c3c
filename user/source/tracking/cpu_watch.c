// SPDX-License-Identifier: GPL-2.0
#include "source/tracking/cpu_watch.h"

#include "base/clock.h"
#include "base/file.h"
#include "source/host.h"

#define CHECK_INTERVAL_MAX (10 * NSEC_PER_SEC)
#define CLOCK_JUMP_MIN ((s64)(10 * NSEC_PER_MSEC))
/* Without a good counter, perf's clock moves only with the tick. */
#define TICK_MAX_USEC 11000

/*
 * Reading an event interrupts its CPU, so we mostly check only after a uevent,
 * which hotplug sends, or a jump in the time of day, which a suspend causes.
 */
static bool check_is_due(struct urs_cpu_watch *watch)
{
	u64 now = urs_clock_now();
	u64 uevents = urs_read_number("/sys/kernel/uevent_seqnum", (s64)now);
	s64 wall_offset = urs_host_wall_offset();

	if (uevents == watch->uevents &&
	    llabs(wall_offset - watch->wall_offset) < CLOCK_JUMP_MIN &&
	    now < watch->last_check + CHECK_INTERVAL_MAX)
		return false;
	*watch = (struct urs_cpu_watch){ uevents, wall_offset, now };
	return true;
}

static bool has_stopped(const struct urs_perf_rings *rings,
			const struct urs_perf_ring *ring)
{
	u64 before = urs_perf_ring_time_enabled(rings, ring);

	if (urs_perf_ring_time_enabled(rings, ring) != before)
		return false;
	usleep(TICK_MAX_USEC);
	return urs_perf_ring_time_enabled(rings, ring) == before;
}

static bool more_are_online_than(size_t count)
{
	struct urs_ids online = {};
	bool more = !urs_host_online_cpus(&online) && online.list.count > count;

	urs_vec_free(&online.list);
	return more;
}

bool urs_cpus_have_changed(struct urs_cpu_watch *watch,
			   const struct urs_perf_rings *rings)
{
	/* A CPU runs tasks before its uevent is sent. */
	if (more_are_online_than(rings->rings.count))
		return true;
	if (!check_is_due(watch))
		return false;
	urs_vec_for_each(ring, &rings->rings)
		if (has_stopped(rings, ring))
			return true;
	return false;
}
