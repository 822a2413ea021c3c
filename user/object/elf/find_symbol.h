/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_OBJECT_ELF_FIND_SYMBOL_H
#define URS_OBJECT_ELF_FIND_SYMBOL_H

#include "object/elf/elf.h"

/*
 * Finds the symbol that the file defines as @name, by a scan of its table of
 * @type: SHT_DYNSYM or SHT_SYMTAB. @elf may be NULL.
 */
bool urs_elf_find_symbol(struct urs_elf *elf, u32 type, const char *name,
			 GElf_Sym *symbol);

#endif
