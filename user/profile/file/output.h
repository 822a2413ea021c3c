/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_PROFILE_FILE_OUTPUT_H
#define URS_PROFILE_FILE_OUTPUT_H

#include <stdbool.h>
#include <stdio.h>
#include <sys/types.h>

/*
 * A file that replaces @path only when it is committed, so a run
 * that fails or is killed destroys no existing file. "-" is standard output. A
 * device or a pipe is written in place.
 */
struct urs_output {
	FILE *file;
	char *name; /* for messages */
	char *target; /* NULL once committed, or if written in place */
	char *temporary; /* NULL while the file has no name */
	bool is_recording;
	int lock_fd; /* of a recording; or -1 */
};

/* A new file gets @mode, less the umask; a replaced one keeps its own. */
int urs_output_open(const char *path, mode_t mode, struct urs_output *output);
/*
 * The same for samples, which cannot be made again. It fails while another
 * recording has @path open, and committing keeps the former file as PATH.old.
 * Under sudo, the file belongs to the user if the user may write to its folder.
 */
int urs_output_open_recording(const char *path, mode_t mode,
			      struct urs_output *output);
/* Flushes, and gives the file its name. It stays open, and may grow. */
int urs_output_commit(struct urs_output *output);
/* Discards the file unless it was committed. @output may be all zeroes. */
void urs_output_close(struct urs_output *output);

#endif
