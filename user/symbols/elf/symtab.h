/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SYMBOLS_ELF_SYMTAB_H
#define URS_SYMBOLS_ELF_SYMTAB_H

#include "symbols/elf/symbols.h"
#include "symbols/ranges.h"

#define URS_SYMTAB_TABLES 2

/* The functions of one file, by address. */
struct urs_symtab {
	/* .dynsym and .symtab. */
	struct urs_elf_symbols tables[URS_SYMTAB_TABLES];
	struct urs_ranges functions;
	/* Symbols with no size, which reach to the next symbol at most. */
	struct urs_ranges labels;
	bool linker_folds; /* the linker is one that can merge equal functions */
};

/* @full, which has the .symtab, may be NULL. Both must stay open. */
void urs_symtab_init(struct urs_symtab *symtab, struct urs_elf *elf,
		     struct urs_elf *full);
void urs_symtab_free(struct urs_symtab *symtab);

/* The best name for what starts at @start, or NULL. The caller frees it. */
char *urs_symtab_name(const struct urs_symtab *symtab, u64 start);

struct urs_symbol_names {
	URS_VEC(char *) list;
};

/*
 * Appends the symbols at @start that may each stand for a function of their
 * own, whose equal code was folded into one copy. The caller frees them.
 */
void urs_symtab_folded(const struct urs_symtab *symtab, u64 start,
		       struct urs_symbol_names *names);
/*
 * Returns the symbol without a size that @address belongs to, or NULL. If unwind
 * information says where the function starts, that is @function_start; else 0.
 */
const struct urs_code_range *urs_symtab_label(const struct urs_symtab *symtab,
					      u64 address, u64 function_start);

#endif
