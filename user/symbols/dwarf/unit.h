/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SYMBOLS_DWARF_UNIT_H
#define URS_SYMBOLS_DWARF_UNIT_H

#include "symbols/dwarf/ranges.h"

/* The functions of a unit, and what is inlined in them. Indexed as needed. */
struct urs_dwarf_unit;

struct urs_dwarf_name {
	char *function; /* demangled; NULL if it has no name */
	char *parameters;
};

/* A function, or a call that is inlined in one. */
struct urs_scope {
	Dwarf_Die die;
	u32 parent; /* that many entries before this one; 0 for the function */
	u32 depth;

	/* For the caller to fill in; they start as zeroes. */
	const struct urs_dwarf_name *name;
	u32 start_line;
	u32 call_file;
	u32 call_line;
};

/* The unit adds the size of its allocations to *@memory. */
struct urs_dwarf_unit *urs_dwarf_unit_new(const Dwarf_Die *root,
					  const struct urs_die_context *context,
					  size_t *memory);
void urs_dwarf_unit_free(struct urs_dwarf_unit *unit);

/* The innermost scope, or NULL. *@start is that of its function's range. */
struct urs_scope *urs_dwarf_unit_find(struct urs_dwarf_unit *unit, u64 address,
				      u64 *start);
/* Finds the entry of the function that is called before @return_address. */
bool urs_dwarf_unit_callee(struct urs_dwarf_unit *unit, u64 return_address,
			   Dwarf_Die *callee);

#endif
