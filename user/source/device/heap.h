/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SOURCE_DEVICE_HEAP_H
#define URS_SOURCE_DEVICE_HEAP_H

#include <uregsample.h>

#include "source/ring_thread.h"

/* What only a session of the event HEAP has. @fd is that session. */

struct urs_heap_totals {
	u64 probe_hits;
	u64 missed_calls;
	u64 untracked;
	u64 busy_ns; /* spent taking samples */
	u64 target_ns; /* the targets' CPU time, once the session has stopped */
};

int urs_device_add_probes(int fd, int file_fd,
			  const struct uregsample_probe *probes, u32 count);
/* Appends the FREE records up to copy->time to @copy's bytes. */
void urs_device_copy_frees(int fd, struct urs_ring_copy *copy);
int urs_device_heap_totals(int fd, struct urs_heap_totals *totals);

#endif
