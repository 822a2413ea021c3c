/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SOURCE_MEMORY_SIZES_H
#define URS_SOURCE_MEMORY_SIZES_H

#include "base/types.h"

/* The sizes of a live source's buffers. The module chooses those of its own. */

/* Each CPU's ring of changes to processes. perf's rings cannot be shared. */
static inline u64 urs_change_ring_size(u64 cpus)
{
	return cpus <= 64 ? 512 * KIB : cpus <= 128 ? 256 * KIB : 128 * KIB;
}

/* The ring thread's queue, for rings of @ring_bytes in all. */
static inline u64 urs_ring_queue_size(u64 ring_bytes)
{
	return urs_min(urs_max(8 * ring_bytes, 32 * MIB), 512 * MIB);
}

/*
 * Each of the daemon's queues, and the most of one round. When they are full its
 * rate is lowered, which costs a profile of minutes next to nothing.
 */
#define URS_DAEMON_QUEUE_SIZE (6 * MIB)

#endif
