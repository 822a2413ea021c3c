/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SYMBOLS_DWARF_RANGES_H
#define URS_SYMBOLS_DWARF_RANGES_H

#include "symbols/dwarf/files.h"
#include "symbols/ranges.h"

/*
 * What is needed to read the address ranges of a DIE. libdw cannot read those
 * of a split unit that it has not opened itself, as their addresses are in the
 * main file.
 */
struct urs_die_context {
	u64 code_start; /* code below it was dropped by the linker */

	bool split;
	u8 address_size;
	u8 offset_size;
	Dwarf_Half version;
	Dwarf_Addr base;
	struct urs_cursor entries;
	struct urs_cursor addresses;
	struct urs_cursor lists;
};

/* For the entries of the unit in @split, whose skeleton is in @elf. */
void urs_die_context_split(struct urs_die_context *context, Dwarf_Die *skeleton,
			   struct urs_elf *elf, struct urs_elf *split);

/* The limit on the ranges in one list. */
#define URS_DIE_RANGES_MAX (1U << 20)

/* Adds the entry's ranges with @value. False if it has none. */
bool urs_die_ranges(const struct urs_die_context *context, Dwarf_Die *die,
		    struct urs_ranges *ranges, u32 value);
/* Reads the attribute @name, if the entry has it and it is an address. */
bool urs_die_address(const struct urs_die_context *context, Dwarf_Die *die,
		     unsigned int name, u64 *address);

#endif
