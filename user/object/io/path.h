/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_OBJECT_IO_PATH_H
#define URS_OBJECT_IO_PATH_H

#include "object/io/image.h"
#include "object/io/remote.h"

/*
 * Opening files that other users control. Anything but a regular file is
 * refused without being opened (-ENODEV), and a file system that does not
 * answer is given up on (-ETIMEDOUT).
 */

/*
 * Opens @path as process @pid sees it, or as we do for pid 0. Symbolic links
 * stay inside the process's root.
 */
int urs_path_open_file(u32 pid, const char *path, struct urs_opened *file);
/* The same for a link of /proc, such as /proc/PID/exe. */
int urs_path_open_link(const char *link, struct urs_opened *file);

int urs_opened_map(const struct urs_opened *file, struct urs_image **image);

/*
 * Returns only the descriptor, or -errno. A file on FUSE must be small. @flags
 * is O_NOFOLLOW or 0.
 */
int urs_path_open(u32 pid, const char *path, int flags);
/* Opens and maps the file. */
int urs_path_open_image(u32 pid, const char *path, struct urs_image **image);
/* The same for an optional file: returns NULL if there is no usable one. */
struct urs_image *urs_path_map(u32 pid, const char *path);

/* Whether @path is still the file that @old describes, but has changed. */
bool urs_path_was_overwritten(u32 pid, const char *path,
			      const struct stat *old);

/* Resolves @name against the folder of @path. The caller frees the result. */
char *urs_path_beside(const char *path, const char *name);

#endif
