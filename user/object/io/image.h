/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_OBJECT_IO_IMAGE_H
#define URS_OBJECT_IO_IMAGE_H

#include <sys/stat.h>

#include "base/types.h"

#define URS_IMAGE_SIZE_MAX (64 * GIB)
/* The limit on the total size of images that are copies in memory. */
#define URS_IMAGE_COPIES_MAX (512 * MIB)

/*
 * A file mapped for reading, which any thread may use. If the file shrinks,
 * what it lost reads as zeroes.
 */
struct urs_image {
	const u8 *bytes;
	size_t size;
	char *path; /* of a debug file; else NULL */

	struct urs_image *whole; /* if this is the tail of another image */
	int references;
	bool is_copy;
	struct stat original; /* of the file that a copy was made from, if any */
	int fd; /* negative when descriptors are scarce */
	u64 stamp; /* changes when the file is written to */
};

/* The caller still owns @fd. An empty file gives -ENODATA. */
int urs_image_map(int fd, struct urs_image **image);
/* The same for a memfd that we have filled, which cannot change. */
int urs_image_map_copy(int fd, struct urs_image **image);
int urs_image_copy(const void *bytes, size_t size, struct urs_image **image);
/* The part of @whole from @offset on, which must be page-aligned. */
int urs_image_tail(struct urs_image *whole, u64 offset,
		   struct urs_image **image);
/* The total size of the images that are copies. */
u64 urs_image_copied_bytes(void);

struct urs_image *urs_image_ref(struct urs_image *image);
void urs_image_unref(struct urs_image *image);

/* False once the file has been overwritten in place. One system call. */
bool urs_image_is_intact(const struct urs_image *image);

#endif
