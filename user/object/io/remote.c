// SPDX-License-Identifier: GPL-2.0
#include "object/io/remote.h"

#include <errno.h>
#include <linux/fiemap.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/file.h"
#include "object/io/image.h"
#include "source/tracking/proc_scan.h"

#define COPY_STEP (4 * MIB)
/* Well within the timeout of the call, so that a slow copy loses no names. */
#define OPTIONAL_COPY_TIME (2 * NSEC_PER_SEC)

static bool is_network(u32 filesystem)
{
	return filesystem == NFS_SUPER_MAGIC ||
	       filesystem == CEPH_SUPER_MAGIC ||
	       filesystem == SMB2_SUPER_MAGIC ||
	       filesystem == CIFS_SUPER_MAGIC || filesystem == AFS_FS_MAGIC;
}

bool urs_filesystem_is_remote(u32 filesystem)
{
	return is_network(filesystem) || filesystem == FUSE_SUPER_MAGIC ||
	       filesystem == V9FS_MAGIC;
}

/*
 * An overlay hides the type of its layers, but passes FIEMAP on to them. Disk
 * file systems implement that, and FUSE and NFS do not.
 */
static bool may_have_remote_layer(u32 filesystem, int fd)
{
	struct fiemap request = { .fm_length = 1 };

	return filesystem == OVERLAYFS_SUPER_MAGIC &&
	       ioctl(fd, FS_IOC_FIEMAP, &request) && errno == EOPNOTSUPP;
}

static int copy_bytes(int from, int to, u64 size, u64 deadline)
{
	for (off_t done = 0; (u64)done < size;) {
		if (urs_clock_now() > deadline)
			return -ETIMEDOUT;
		if (sendfile(to, from, &done,
			     urs_min(size - done, COPY_STEP)) <= 0)
			return -EIO;
	}
	return 0;
}

bool urs_mapping_inode(const void *start, u64 *device, u64 *inode)
{
	urs_autofclose FILE *maps = fopen("/proc/self/maps", "re");
	urs_autofree char *line = NULL;
	size_t capacity = 0;

	while (maps && getline(&line, &capacity, maps) > 0) {
		struct urs_file_ref file = {};
		bool is_code;
		u64 offset;

		if (urs_proc_parse_mapping(line, &file, &offset, &is_code) &&
		    file.start == (uintptr_t)start) {
			*device = file.device;
			*inode = file.inode;
			return true;
		}
	}
	return false;
}

static void read_mapped_inode(struct urs_opened *file)
{
	void *page = mmap(NULL, 1, PROT_READ, MAP_PRIVATE, file->fd, 0);

	if (page == MAP_FAILED)
		return;
	urs_mapping_inode(page, &file->mapped_device, &file->mapped_inode);
	munmap(page, 1);
}

static int replace_with_copy(struct urs_opened *file, u64 deadline)
{
	int copy = memfd_create("uregsample-copy", MFD_CLOEXEC), error;

	if (copy < 0)
		return -errno;
	error = copy_bytes(file->fd, copy, file->status.st_size, deadline);
	if (error) {
		close(copy);
		return error;
	}
	if (file->filesystem == OVERLAYFS_SUPER_MAGIC)
		read_mapped_inode(file);
	close(file->fd);
	file->fd = copy;
	file->copied = true;
	return 0;
}

int urs_remote_copy(struct urs_opened *file, bool will_map)
{
	u64 size = file->status.st_size;

	/* Any user can run a FUSE server, so its files are never mapped. */
	if (file->filesystem == FUSE_SUPER_MAGIC)
		return size > URS_IMAGE_COPIES_MAX ?
			       -EFBIG :
			       replace_with_copy(file, UINT64_MAX);
	/* The others are mapped if a copy costs too much time or memory. */
	if (will_map &&
	    size + urs_image_copied_bytes() <= URS_IMAGE_COPIES_MAX / 2 &&
	    (is_network(file->filesystem) ||
	     may_have_remote_layer(file->filesystem, file->fd)))
		replace_with_copy(file, urs_clock_now() + OPTIONAL_COPY_TIME);
	return 0;
}
