/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_OBJECT_IO_REMOTE_H
#define URS_OBJECT_IO_REMOTE_H

#include <sys/stat.h>

#include "base/types.h"

/*
 * A page fault on a mapped file waits for as long as the file's server does,
 * and nothing but SIGKILL ends the wait. So such files are copied into memory.
 */

struct urs_opened {
	int fd; /* for reading */
	struct stat status;
	u32 filesystem; /* its magic number */
	bool copied; /* @fd is of a copy in memory; the rest is the original's */
	/* If copied from an overlay: urs_mapping_inode() of the original. */
	u64 mapped_device;
	u64 mapped_inode;
};

/* Whether a file system with this magic number has a server. */
bool urs_filesystem_is_remote(u32 filesystem);

/*
 * Replaces @file with a copy if its server could fail. It may block. Only a
 * file that will be mapped needs the copy, unless it is on FUSE.
 */
int urs_remote_copy(struct urs_opened *file, bool will_map);

/*
 * Finds the device and inode that /proc/self/maps shows for our mapping at
 * @start. On an overlay they can differ from those of stat().
 */
bool urs_mapping_inode(const void *start, u64 *device, u64 *inode);

#endif
