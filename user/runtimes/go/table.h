/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_RUNTIMES_GO_TABLE_H
#define URS_RUNTIMES_GO_TABLE_H

#include "unwind/runtime.h"

/*
 * The table by which Go's runtime walks and names its own stacks (pclntab), in
 * the layouts of Go 1.18 and later. It survives stripping.
 */
struct urs_go_table {
	struct urs_runtime_file base;
	const struct urs_arch *arch;
	struct urs_bytes bytes;
	bool is_1_20; /* or later */
	u8 quantum; /* the unit of code offsets */
	u32 nr_functions;
	/* Offsets of the table's parts. */
	u64 names;
	u64 units;
	u64 files;
	u64 values;
	u64 functions;

	/* These come from the rest of the file. */
	u64 text; /* the address that code offsets count from */
	struct urs_bytes code;
	struct urs_bytes function_data; /* holds the trees of inlined calls */
};

enum urs_go_function_flags {
	URS_GO_OUTERMOST = 1 << 0,
	URS_GO_WRITES_SP = 1 << 1,
	URS_GO_ASSEMBLY = 1 << 2,
};

struct urs_go_function {
	const char *name;
	struct urs_range code;
	u8 flags;
	u64 record; /* its offset in the table */
};

/* Reads the header. Returns 0, -EINVAL, or -ENOTSUP for an unknown version. */
int urs_go_table_init(struct urs_go_table *table, const struct urs_arch *arch,
		      const struct urs_bytes *bytes);

/* The address after the last function. */
u64 urs_go_text_end(const struct urs_go_table *table);

bool urs_go_find_function(const struct urs_go_table *table, u64 address,
			  struct urs_go_function *function);
/* How far the function has lowered the stack pointer at @address. */
bool urs_go_frame_size(const struct urs_go_table *table,
		       const struct urs_go_function *function, u64 address,
		       s32 *size);
/* As urs_runtime_find_lines(). */
u32 urs_go_find_lines(const struct urs_go_table *table, u64 address,
		      struct urs_source_line *lines, u32 max);

#endif
