/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_MAPS_LIVE_MEMORY_H
#define URS_MAPS_LIVE_MEMORY_H

#include "maps/execution.h"
#include "maps/space.h"

/*
 * The memory of a running process as it is now, which is later than any of its
 * samples. The process is not stopped, and its bytes are not to be trusted.
 * For one thread at a time.
 */
struct urs_live_memory {
	/*
	 * Reads all @size bytes. Sets no message, and fails with:
	 * -EFAULT     if some of them are not mapped;
	 * -ESRCH      after an exit or exec;
	 * -EACCES     without the permission to trace the process;
	 * -ETIMEDOUT  while a read hangs, as on a file whose server is gone;
	 * -ENODATA    if the samples come from a file.
	 */
	int (*read)(struct urs_live_memory *memory, u64 address, void *bytes,
		    size_t size);
};

/*
 * Opens nothing before the first read. @mapping is of a file that the process
 * has, and tells it from a program that it executes later. @tid is any of its
 * threads. With a NULL @execution, every read gives -ENODATA.
 */
struct urs_live_memory *
urs_live_memory_new(const struct urs_execution *execution, u32 tid,
		    const struct urs_mapping *mapping);
void urs_live_memory_free(struct urs_live_memory *memory);

#endif
