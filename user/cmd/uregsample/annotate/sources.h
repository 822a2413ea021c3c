/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_CMD_UREGSAMPLE_ANNOTATE_SOURCES_H
#define URS_CMD_UREGSAMPLE_ANNOTATE_SOURCES_H

#include "base/table.h"

struct urs_source_file;

/* Reads source files, each once. */
struct urs_source_files {
	struct urs_strings paths;
	URS_VEC(struct urs_source_file *) files; /* by the id of the path */
	u64 recorded_at; /* ns since the epoch; or 0 */
};

void urs_source_files_init(struct urs_source_files *files, u64 recorded_at);
void urs_source_files_free(struct urs_source_files *files);

/*
 * A line, counted from 1, without its indentation and fit to be shown. The
 * caller frees it. It is empty if the file cannot be read.
 */
char *urs_source_files_line(struct urs_source_files *files, const char *path,
			    u32 line);

#endif
