/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SYMBOLS_DWARF_DWARF_H
#define URS_SYMBOLS_DWARF_DWARF_H

#include "object/elf/elf.h"
#include "symbols/symbol.h"

#define URS_DWARF_UNITS_MAX 131072

/* Inlined functions, source files and lines, from a file's DWARF. */
struct urs_dwarf;

bool urs_dwarf_is_in(const struct urs_elf *elf);

/*
 * @elf must stay open. Split and shared DWARF files are looked for near @path,
 * also in the root of process @pid.
 */
int urs_dwarf_open(struct urs_elf *elf, const char *path, u32 pid,
		   struct urs_dwarf **result);
void urs_dwarf_free(struct urs_dwarf *dwarf);
/* Estimates the memory in use, in bytes. */
size_t urs_dwarf_memory(const struct urs_dwarf *dwarf);

/*
 * Fills @names, innermost first, and returns how many: at least one. *@start
 * is where the outermost function starts, if it is known.
 */
u32 urs_dwarf_lookup(struct urs_dwarf *dwarf, u64 address,
		     struct urs_name names[URS_INLINE_DEPTH_MAX], u64 *start);
/*
 * Returns the symbol of the function that the call before @return_address
 * calls. NULL for an indirect call, or if the compiler has not recorded it.
 */
const char *urs_dwarf_callee(struct urs_dwarf *dwarf, u64 return_address);

#endif
