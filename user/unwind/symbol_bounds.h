/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_UNWIND_SYMBOL_BOUNDS_H
#define URS_UNWIND_SYMBOL_BOUNDS_H

#include "model/user_state.h"
#include "object/elf/elf.h"

/* The bounds of the functions in a file's own symbol table. */
struct urs_symbol_bounds {
	URS_VEC(struct urs_range) list; /* by start */
};

void urs_symbol_bounds_read(struct urs_elf *elf,
			    struct urs_symbol_bounds *bounds);

/* The function around @address; zeroes if it has no symbol with a size. */
struct urs_range urs_symbol_bounds_find(const struct urs_symbol_bounds *bounds,
					u64 address);

#endif
