/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_PROFILE_FILE_WRITER_H
#define URS_PROFILE_FILE_WRITER_H

#include "profile/profile.h"

/* Stores a profile while it grows. The file opens whole after each flush. */
struct urs_writer;

/* @fd stays the caller's. @name is for messages. */
int urs_writer_new(int fd, const char *name, struct urs_writer **writer);
/* Appends all that is new in @profile, then drops its samples. */
int urs_writer_flush(struct urs_writer *writer, struct urs_profile *profile);
/* Flushes, and marks the file as finished. */
int urs_writer_finish(struct urs_writer *writer, struct urs_profile *profile);
void urs_writer_free(struct urs_writer *writer);

#endif
