/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SYMBOLS_ELF_PLT_H
#define URS_SYMBOLS_ELF_PLT_H

#include "symbols/elf/symtab.h"

/*
 * The stubs through which a file calls into other libraries. Linkers lay them
 * out in many ways, so each is named by the GOT entry that its code reads.
 */
struct urs_plt;

struct urs_plt *urs_plt_new(struct urs_elf *elf);
void urs_plt_free(struct urs_plt *plt);

/* Whether @address is in a stub, and where that starts. */
bool urs_plt_find(const struct urs_plt *plt, u64 address, u64 *start);
/* The symbol that a stub calls, or NULL. The caller frees it. */
char *urs_plt_target(struct urs_plt *plt, const struct urs_symtab *symtab,
		     u64 start);

#endif
