/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_OBJECT_IO_GUARD_H
#define URS_OBJECT_IO_GUARD_H

#include "base/types.h"

/*
 * Read-only mappings of files that others may truncate. A SIGBUS handler puts
 * zeroes in place of the lost pages, so no thread may block that signal.
 */

/* Both return NULL and set errno on failure. */
void *urs_guard_map(int fd, size_t size);
/* A second mapping of the same pages. */
void *urs_guard_duplicate(const void *bytes, size_t size);
void urs_guard_unmap(const void *bytes);

/* Replaces the pages of a range with a writable copy of those in @original. */
int urs_guard_detach(void *bytes, const void *original, size_t offset,
		     size_t size);

/*
 * Gives back the resident pages of every mapping, if there are many. They
 * return when they are read.
 */
void urs_guard_trim(void);

#endif
