/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_DAEMON_STATS_H
#define URS_DAEMON_STATS_H

#include "model/end.h"
#include "model/info.h"

/*
 * Counters since the daemon started. Any thread may use them.
 */
struct urs_stats {
	_Atomic u64 ends[URS_END_COUNT]; /* samples, by why their stack ends */
	_Atomic u64 lost[URS_LOSS_COUNT];
	_Atomic u64 lost_map_events;
	_Atomic u64 throttles;
	_Atomic u64 ring_bytes;
	_Atomic double complete_ratio; /* of the last interval */

	_Atomic u64 written;
	_Atomic u64 write_failures;
	_Atomic u64 unwritten;
	_Atomic u64 dropped;
	_Atomic u64 deleted;
	_Atomic u64 stored;
	_Atomic u64 stored_bytes;

	_Atomic u64 pushed;
	_Atomic u64 push_failures;
	_Atomic u64 push_rejected;
	_Atomic u64 push_expired;
	_Atomic u64 push_waiting;

	_Atomic u64 reloads;
	_Atomic u64 reload_failures;
	u64 start_time; /* seconds since the epoch */
};

#endif
