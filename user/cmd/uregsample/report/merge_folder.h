/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_CMD_UREGSAMPLE_REPORT_MERGE_FOLDER_H
#define URS_CMD_UREGSAMPLE_REPORT_MERGE_FOLDER_H

#include "cmd/uregsample/report/folder.h"
#include "cmd/uregsample/report/input_options.h"

/*
 * Filters the @files of the folder @path and merges them. Skips a damaged file
 * with a warning, and fails if all are damaged. A file that we may not read is
 * an error, since sudo would give the whole result.
 */
int urs_merge_folder(const char *path, const struct urs_folder_files *files,
		     const struct urs_input_options *options,
		     struct urs_profile **result);

#endif
