// SPDX-License-Identifier: GPL-2.0
#include "object/io/image.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <zlib.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/map.h"
#include "base/guard.h"

#define DESCRIPTORS_MAX 1024
#define STAMP_BYTES (2 * KIB)

static u32 descriptors;
static u64 copied; /* bytes */

/* Images get a quarter of the process's descriptors at most. */
static int keep_descriptor(int fd)
{
	u32 used = __atomic_add_fetch(&descriptors, 1, __ATOMIC_RELAXED);
	struct rlimit limit;
	int kept = -EMFILE;

	if (!getrlimit(RLIMIT_NOFILE, &limit) &&
	    used <= urs_min(limit.rlim_cur / 4, DESCRIPTORS_MAX))
		kept = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	if (kept < 0)
		__atomic_sub_fetch(&descriptors, 1, __ATOMIC_RELAXED);
	return kept;
}

/*
 * Hashes the size and mtime. Without a descriptor it hashes both ends of the
 * file instead, which hold the build ID and the size of every section.
 */
static u64 read_stamp(const struct urs_image *image)
{
	size_t part = urs_min(image->size, STAMP_BYTES);
	struct statx status;

	if (image->fd < 0)
		return crc32_z(crc32_z(0, image->bytes, part),
			       image->bytes + image->size - part, part);
	if (statx(image->fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC,
		  STATX_SIZE | STATX_MTIME, &status))
		return 0;
	return urs_hash_u64(status.stx_size) ^
	       ((u64)status.stx_mtime.tv_sec << 30 | status.stx_mtime.tv_nsec);
}

static int map_image(int fd, bool is_copy, struct urs_image **result)
{
	u64 limit = is_copy ? URS_IMAGE_COPIES_MAX : URS_IMAGE_SIZE_MAX;
	struct urs_image *image;
	struct stat status;
	void *bytes;
	int error;
	u64 size;

	if (fstat(fd, &status))
		return -errno;
	size = status.st_size;
	if (is_copy)
		limit -= urs_min(limit, urs_image_copied_bytes());
	if (!size || size > limit)
		return size ? -EFBIG : -ENODATA;
	error = urs_guard_map(fd, size, &bytes);
	if (error)
		return error;
	if (is_copy)
		__atomic_add_fetch(&copied, size, __ATOMIC_RELAXED);
	image = urs_new(struct urs_image);
	image->bytes = bytes;
	image->size = size;
	image->references = 1;
	image->is_copy = is_copy;
	image->fd = is_copy ? -1 : keep_descriptor(fd);
	image->stamp = read_stamp(image);
	*result = image;
	return 0;
}

int urs_image_map(int fd, struct urs_image **image)
{
	return map_image(fd, false, image);
}

int urs_image_map_copy(int fd, struct urs_image **image)
{
	return map_image(fd, true, image);
}

int urs_image_copy(const void *bytes, size_t size, struct urs_image **image)
{
	urs_autoclose int fd = memfd_create("uregsample-image", MFD_CLOEXEC);

	if (fd < 0)
		return -errno;
	return urs_write_all(fd, bytes, size) ?: urs_image_map_copy(fd, image);
}

int urs_image_tail(struct urs_image *whole, u64 offset,
		   struct urs_image **image)
{
	if (offset >= whole->size || offset % sysconf(_SC_PAGESIZE))
		return -EINVAL;
	*image = urs_new(struct urs_image);
	**image = (struct urs_image){
		.bytes = whole->bytes + offset,
		.size = whole->size - offset,
		.whole = urs_image_ref(whole),
		.references = 1,
		.fd = -1,
		.stamp = whole->stamp,
	};
	return 0;
}

u64 urs_image_copied_bytes(void)
{
	return __atomic_load_n(&copied, __ATOMIC_RELAXED);
}

struct urs_image *urs_image_ref(struct urs_image *image)
{
	__atomic_add_fetch(&image->references, 1, __ATOMIC_RELAXED);
	return image;
}

void urs_image_unref(struct urs_image *image)
{
	if (!image ||
	    __atomic_sub_fetch(&image->references, 1, __ATOMIC_ACQ_REL))
		return;
	if (image->whole)
		urs_image_unref(image->whole);
	else
		urs_guard_unmap(image->bytes);
	if (image->is_copy)
		__atomic_sub_fetch(&copied, image->size, __ATOMIC_RELAXED);
	if (image->fd >= 0) {
		close(image->fd);
		__atomic_sub_fetch(&descriptors, 1, __ATOMIC_RELAXED);
	}
	free(image->path);
	free(image);
}

bool urs_image_is_intact(const struct urs_image *image)
{
	image = image->whole ?: image;
	return image->is_copy || read_stamp(image) == image->stamp;
}
