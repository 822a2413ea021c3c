/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_BASE_FILE_H
#define URS_BASE_FILE_H

#include <stdio.h>
#include <sys/types.h>
#include <unistd.h>

#include "base/types.h"

static inline void urs_close_indirect(const int *fd)
{
	if (*fd >= 0)
		close(*fd);
}

static inline void urs_fclose_indirect(FILE **file)
{
	if (*file)
		fclose(*file);
}

/* These close the variable when it goes out of scope. */
#define urs_autoclose __attribute__((unused)) __cleanup(urs_close_indirect)
#define urs_autofclose __cleanup(urs_fclose_indirect)

/*
 * Opens for reading the file that an O_PATH descriptor names, wherever its path
 * leads by now. Returns as open() does.
 */
int urs_reopen(int path_fd);

/* These two set no error message, since only the caller knows the file's name. */
int urs_write_all(int fd, const void *bytes, size_t size);
/* Returns how many bytes it read: fewer than @size only at the end. */
ssize_t urs_read_all(int fd, void *bytes, size_t size);

/*
 * Reads a whole file of at most @limit bytes, also from /proc, and appends a
 * NUL. The caller frees *@text. @size may be NULL.
 */
int urs_read_file(const char *path, size_t limit, char **text, size_t *size);
/* The number in a file such as a sysctl, or @otherwise if there is none. */
long long urs_read_number(const char *path, long long otherwise);

#endif
