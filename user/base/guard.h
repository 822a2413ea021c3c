/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_BASE_GUARD_H
#define URS_BASE_GUARD_H

#include "base/types.h"

/*
 * Read-only mappings of files that others may truncate. A SIGBUS handler puts
 * zeroes in place of the lost pages, so no thread may block that signal.
 */

int urs_guard_map(int fd, size_t size, void **bytes);
/* Makes a second mapping of the same pages. */
int urs_guard_duplicate(const void *original, size_t size, void **bytes);
void urs_guard_unmap(const void *bytes);

/* Replaces the pages of a range with a writable copy of those in @original. */
int urs_guard_detach(void *bytes, const void *original, size_t offset,
		     size_t size);

/*
 * Drops the resident pages of all these mappings once they exceed @scale times a
 * limit. The next read faults them in again.
 */
void urs_guard_trim(u32 scale);

#endif
