/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_UNWIND_FIND_ROW_H
#define URS_UNWIND_FIND_ROW_H

#include "maps/space.h"
#include "unwind/runtime.h"

/* The address of a frame's code in a process. */
struct urs_code_address {
	const struct urs_arch *arch;
	const struct urs_mapping *mapping;
	u64 ip;
	bool is_return; /* the frame's instruction is the one that ends at @ip */
};

/* Finds the unwind row in the first source of rules that covers the address. */
void urs_find_row(const struct urs_runtime *const *runtimes,
		  const struct urs_code_address *code, struct urs_row *row);
/* Derives the row from the instructions alone, for when the CFI is wrong. */
void urs_find_row_by_analysis(const struct urs_code_address *code,
			      struct urs_row *row);

/* The instruction before the address. False if the code cannot be read. */
bool urs_find_preceding(const struct urs_code_address *code,
			enum urs_preceding *preceding);

#endif
