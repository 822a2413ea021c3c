/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_OBJECT_FIND_DEBUG_FILE_H
#define URS_OBJECT_FIND_DEBUG_FILE_H

#include "object/elf/elf.h"

/*
 * Separate debug files on this machine. Each is looked for in our own root
 * and then, unless @pid is 0, in that process's. NULL if there is none.
 */

/*
 * Finds the debug file of @elf, which is at @path, by build ID or debug link.
 */
struct urs_image *urs_debug_file_find(struct urs_elf *elf, const char *path,
				      u32 pid);
/* Finds a debug file by build ID, and then at @path unless that is NULL. */
struct urs_image *urs_debug_file_find_id(const struct urs_build_id *id,
					 const char *path, u32 pid);

/* The folders of debug files, with colons between. The caller frees them. */
char *urs_debug_folders(void);

#endif
