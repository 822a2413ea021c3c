/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_CMD_UREGSAMPLE_REPORT_FOLDER_H
#define URS_CMD_UREGSAMPLE_REPORT_FOLDER_H

#include "profile/filter.h"

struct urs_folder_file {
	char *path;
	u64 start; /* ns since the epoch; UINT64_MAX if it is not known */
};

struct urs_folder_files {
	URS_VEC(struct urs_folder_file) list;
	size_t nr_out_of_range;
};

/*
 * Lists the profiles (*.urs) in a folder, oldest first, without those that lie
 * outside the filter's dates. An empty list is no error.
 */
int urs_folder_files_list(const char *path, const struct urs_filter *filter,
			  struct urs_folder_files *files);
void urs_folder_files_free(struct urs_folder_files *files);

#endif
