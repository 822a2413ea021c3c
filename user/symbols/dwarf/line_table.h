/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SYMBOLS_DWARF_LINE_TABLE_H
#define URS_SYMBOLS_DWARF_LINE_TABLE_H

#include "base/cursor.h"
#include "symbols/ranges.h"

/*
 * A unit's part of .debug_line, in DWARF 2 to 5. This reader keeps only
 * checkpoints, from which it runs the line program again for each address.
 * libdw expands and sorts every row: for the lookups of a profile it takes
 * three to four times the CPU time and 8 to 35 times the memory (see
 * bench/programs/line_table.c). It also mixes the rows of code that the linker has
 * dropped with those of real code.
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

struct urs_line_checkpoint {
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

	struct urs_ranges ranges; /* to @checkpoints */
	URS_VEC(struct urs_line_checkpoint) checkpoints;
};

/* Reads the header. @folder is the unit's DW_AT_comp_dir, or NULL. */
int urs_line_table_open(struct urs_line_table *table,
			const struct urs_line_sections *sections, u64 offset,
			const char *folder);
void urs_line_table_close(struct urs_line_table *table);
/* The path of a file by its number, or NULL. */
const char *urs_line_table_path(struct urs_line_table *table, u64 file);
size_t urs_line_table_memory(const struct urs_line_table *table);

/* Records the checkpoints, for code from @code_start on. */
void urs_line_table_index(struct urs_line_table *table, u64 code_start);
bool urs_line_table_find(const struct urs_line_table *table, u64 address,
			 u32 *file, u32 *line);

#endif
