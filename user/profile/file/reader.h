/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_PROFILE_FILE_READER_H
#define URS_PROFILE_FILE_READER_H

#include "profile/profile.h"

/* Whether a file that begins with these bytes is a profile, of any version. */
bool urs_profile_recognises(const void *start, size_t size);

/*
 * Reads a profile from @fd, which may be a pipe and stays the caller's. The
 * @size bytes at @start, 16 at most, have been read from it already. A file
 * that was cut short gives all that was flushed, and a warning.
 */
int urs_profile_read(int fd, const char *name, const void *start, size_t size,
		     struct urs_profile **profile);
/* The same, but adds up samples as it goes: see profile/aggregate.h. */
int urs_profile_read_aggregated(int fd, const char *name, const void *start,
				size_t size, struct urs_profile **profile);
int urs_profile_load(const char *path, struct urs_profile **profile);

/*
 * Reports errno for a profile, or a folder of them, that could not be opened.
 * If it belongs to another user, the message says how to get at it.
 */
int urs_fail_to_open(const char *path);

/*
 * Reads a profile's start and end, in ns since the epoch, from its last chunk
 * alone. False if it is unfinished or has no date. Does not move @fd's offset.
 */
bool urs_profile_peek_span(int fd, u64 *start, u64 *end);

#endif
