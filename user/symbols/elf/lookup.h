/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SYMBOLS_ELF_LOOKUP_H
#define URS_SYMBOLS_ELF_LOOKUP_H

#include "base/types.h"

/*
 * Finds the function @symbol in the ELF file @path, for a probe. *@offset is
 * the file offset of its first instruction.
 */
int urs_symbol_lookup(const char *path, const char *symbol, u64 *offset);

#endif
