/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SYMBOLS_DWARF_FILES_H
#define URS_SYMBOLS_DWARF_FILES_H

#include <elfutils/libdw.h>

#include "base/cursor.h"
#include "object/elf/elf.h"

/*
 * The files that one program's DWARF is spread over. libdw is never left to
 * open one itself: it would follow any path, and wait for ever on a FIFO.
 */

#define URS_SPLIT_UNITS_MAX 2048

struct urs_dwarf_file {
	struct urs_elf *elf;
	Dwarf *dwarf;
};

struct urs_dwarf_files {
	struct urs_dwarf_file main;
	/* The part that dwz has moved out, to share it. */
	struct urs_dwarf_file shared;
	URS_VEC(struct urs_dwarf_file) splits;
	URS_VEC(struct urs_elf *) packages; /* .dwp files, each of many units */
	bool looked_for_packages;
	char *path;
	u32 pid;
	size_t memory;
};

/* The caller still owns @elf, and closes @files even if this fails. */
int urs_dwarf_files_open(struct urs_dwarf_files *files, struct urs_elf *elf,
			 const char *path, u32 pid);
void urs_dwarf_files_close(struct urs_dwarf_files *files);

/* Finds a skeleton's unit in a .dwo or .dwp, and returns that file or NULL. */
struct urs_elf *urs_dwarf_files_split(struct urs_dwarf_files *files,
				      Dwarf_Die *skeleton, Dwarf_Die *root);

/* Returns an empty cursor if there is no such section. */
struct urs_cursor urs_dwarf_section(struct urs_elf *elf, const char *name);

/*
 * Returns a new handle on a .dwp that looks like the .dwo of the unit @id, or
 * NULL if it lacks that unit. The handle borrows from @package.
 */
struct urs_elf *urs_dwarf_package_find(struct urs_elf *package, u64 id);

static inline const char *urs_die_text(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr(die, name, &attribute));
}

static inline bool urs_die_number(Dwarf_Die *die, unsigned int name,
				  Dwarf_Word *number)
{
	Dwarf_Attribute attribute;

	return !dwarf_formudata(dwarf_attr(die, name, &attribute), number);
}

#endif
