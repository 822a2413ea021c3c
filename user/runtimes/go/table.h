/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_RUNTIMES_GO_TABLE_H
#define URS_RUNTIMES_GO_TABLE_H

#include "unwind/arch/arch.h"

/*
 * The table by which Go's runtime walks its own stacks, in the layout of Go
 * 1.18 and later. It survives stripping. A zeroed struct is an empty table.
 */
struct urs_go_table {
	const struct urs_arch *arch;
	struct urs_bytes bytes;
	u32 nr_functions;
	u8 quantum; /* the unit of code offsets */
	u8 flags_offset; /* in a function's record */
	u64 text;
	/* Offsets of the table's parts. */
	u64 names;
	u64 values;
	u64 functions;
};

void urs_go_table_init(struct urs_go_table *table, const struct urs_arch *arch,
		       const struct urs_bytes *bytes);

/* False or NULL if the code at @address is not Go's. */
bool urs_go_find_row(const struct urs_go_table *table, u64 address,
		     struct urs_row *row);
const char *urs_go_find_name(const struct urs_go_table *table, u64 address,
			     u64 *start);

#endif
