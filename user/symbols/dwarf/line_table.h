/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SYMBOLS_DWARF_LINE_TABLE_H
#define URS_SYMBOLS_DWARF_LINE_TABLE_H

#include "base/cursor.h"
#include "symbols/ranges.h"

/*
 * A unit's part of .debug_line, in DWARF 2 to 5. libdw would expand and sort
 * every row, which takes most of the time and memory of naming, and mixes the
 * rows of code that the linker has dropped with those of real code. This keeps
 * only marks, from which the unit's program is run again for each address.
 */

struct urs_line_sections {
	struct urs_cursor lines;
	struct urs_cursor strings;
	struct urs_cursor line_strings;
};

struct urs_line_file {
	const char *name;
	u64 folder;
	char *path; /* made when it is first needed */
};

struct urs_line_mark {
	u32 offset; /* in the program */
	u32 file;
	u32 line;
};

/* All zeroes is an empty one. */
struct urs_line_table {
	u16 version;
	u8 address_step;
	s8 line_base;
	u8 line_range;
	u8 opcode_base;
	const u8 *operand_counts;
	struct urs_cursor program;
	URS_VEC(struct urs_line_file) folders;
	URS_VEC(struct urs_line_file) files;

	struct urs_ranges ranges; /* to @marks */
	URS_VEC(struct urs_line_mark) marks;
};

/* @folder is the unit's, or NULL. False if the header is damaged. */
bool urs_line_table_open(struct urs_line_table *table,
			 const struct urs_line_sections *sections, u64 offset,
			 const char *folder);
void urs_line_table_close(struct urs_line_table *table);
/* The path of a file by its number, or NULL. */
const char *urs_line_table_path(struct urs_line_table *table, u64 file);
size_t urs_line_table_memory(const struct urs_line_table *table);

/* Sets the marks, for code from @code_start on. */
void urs_line_table_index(struct urs_line_table *table, u64 code_start);
bool urs_line_table_find(const struct urs_line_table *table, u64 address,
			 u32 *file, u32 *line);

#endif
