/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_OBJECT_FIND_LIBRARY_PATH_H
#define URS_OBJECT_FIND_LIBRARY_PATH_H

#include "object/elf/elf.h"

/* Returns the ELF machine of a file, or 0 if it is not ELF. */
int urs_elf_machine_of(const char *path);
/* Finds the ELF file @name in a list of folders. @machine 0 matches any. */
char *urs_find_elf(const char *folders, const char *name, int machine);
/* The text of the dynamic entry that is number @index with @tag, or "". */
const char *urs_dynamic_string(struct urs_elf *elf, s64 tag, int index);

/*
 * The folders, with colons between them, in which the dynamic linker would look
 * for the libraries of @program, which may be NULL. The caller frees them.
 */
char *urs_library_path(const char *program);

#endif
