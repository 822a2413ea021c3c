/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_HEAP_ALLOCATORS_H
#define URS_HEAP_ALLOCATORS_H

#include "base/map.h"
#include "base/parse.h"
#include "object/object.h"
#include "source/source.h"

/*
 * Probes the allocators in the files that it is shown, each file once. One that
 * cannot be probed gets a warning. For one thread at a time.
 */
struct urs_allocators {
	int session_fd;
	u64 start_time; /* a file that is mapped after this has been found late */

	struct urs_map examined; /* by a hash of a file's reference */
	struct urs_map probed; /* by a hash of the device and the inode */
};

/* The caller sets the first two fields, and the rest to zero. */
void urs_allocators_free(struct urs_allocators *allocators);

void urs_allocators_add_path(struct urs_allocators *allocators,
			     const char *path);
/* The files that the processes map now. */
void urs_allocators_add_processes(struct urs_allocators *allocators,
				  const struct urs_ids *pids);
/* The files that are mapped in @round. @context is a struct urs_allocators. */
void urs_allocators_add_round(void *context, const struct urs_round *round);

#endif
