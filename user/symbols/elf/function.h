/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SYMBOLS_ELF_FUNCTION_H
#define URS_SYMBOLS_ELF_FUNCTION_H

#include "symbols/elf/symtab.h"

/* What the symbols say of the code that starts at one address. */
struct urs_elf_function {
	char *name; /* demangled; NULL if it has none */
	char *parameters;
	/* The symbols of the functions that share the code, if several do. */
	struct urs_symbol_names folded;
	u64 extent; /* 1 + urs_function_extent(), once that is known */
};

/*
 * Names an empty @function after @best, the best symbol at @start. Code that
 * several functions share gets all their names: "a | b".
 */
void urs_elf_function_init(struct urs_elf_function *function,
			   const struct urs_symtab *symtab, u64 start,
			   const char *best);
/* Sets @chosen to the one of the folded functions that is @callee, if any is. */
bool urs_elf_function_choose(const struct urs_elf_function *function,
			     const char *callee,
			     struct urs_elf_function *chosen);
void urs_elf_function_clear(struct urs_elf_function *function);
size_t urs_elf_function_memory(const struct urs_elf_function *function);

#endif
