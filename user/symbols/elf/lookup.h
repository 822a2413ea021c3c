/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SYMBOLS_ELF_LOOKUP_H
#define URS_SYMBOLS_ELF_LOOKUP_H

#include "base/types.h"

/*
 * Finds a function in the ELF file @path, for a probe. @symbol is a name,
 * mangled or as reports show it, or an address such as "0x1130". *@offset is
 * the file offset of its first instruction.
 */
int urs_symbol_lookup(const char *path, const char *symbol, u64 *offset);

#endif
