/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SYMBOLS_ELF_MINI_DEBUG_H
#define URS_SYMBOLS_ELF_MINI_DEBUG_H

#include "object/elf/elf.h"

#define URS_MINI_DEBUG_MAX (32 * MIB)

/* MiniDebugInfo: the ELF file of symbols inside .gnu_debugdata, or NULL. */
struct urs_elf *urs_mini_debug_open(struct urs_elf *elf);

#endif
