/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SYMBOLS_ELF_EXTENT_H
#define URS_SYMBOLS_ELF_EXTENT_H

#include "object/elf/elf.h"

/*
 * Returns the size of the function at @start as its instructions show it, or 0
 * if it does not end within @limit bytes.
 */
u64 urs_function_extent(const struct urs_elf *elf, u64 start, u64 limit);

#endif
