/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SYMBOLS_ELF_SYMBOLS_H
#define URS_SYMBOLS_ELF_SYMBOLS_H

#include "object/elf/elf.h"

/* A table's later entries are ignored. */
#define URS_SYMBOLS_MAX (1U << 22)

/* A .symtab or .dynsym, read from the mapped file. All zeroes is empty. */
struct urs_elf_symbols {
	struct urs_elf *elf;
	bool exported;
	u32 count;
	const u8 *entries;
	const char *strings;
	size_t strings_size;
	const u8 *versions;
	size_t nr_versions;
};

/* @type is SHT_SYMTAB or SHT_DYNSYM. @elf may be NULL. */
void urs_elf_symbols_open(struct urs_elf_symbols *symbols, struct urs_elf *elf,
			  u32 type);

static inline void urs_elf_symbols_get(const struct urs_elf_symbols *symbols,
				       u32 index, GElf_Sym *symbol)
{
	const GElf_Ehdr *header = &symbols->elf->header;
	Elf32_Sym narrow;

	if (likely(header->e_ident[EI_CLASS] == ELFCLASS64)) {
		memcpy(symbol, symbols->entries + index * sizeof(*symbol),
		       sizeof(*symbol));
		return;
	}
	memcpy(&narrow, symbols->entries + index * sizeof(narrow),
	       sizeof(narrow));
	*symbol = (GElf_Sym){
		.st_name = narrow.st_name,
		.st_info = narrow.st_info,
		.st_shndx = narrow.st_shndx,
		.st_value = narrow.st_value,
		.st_size = narrow.st_size,
	};
	if (header->e_machine == EM_ARM)
		symbol->st_value &= ~1ULL; /* the Thumb bit */
}

/* Returns the name without "@VERSION", or "". The caller frees it. */
char *urs_elf_symbols_name(const struct urs_elf_symbols *symbols, u32 index);
/* Whether the symbol is an old version, kept for programs linked against it. */
bool urs_elf_symbols_is_obsolete(const struct urs_elf_symbols *symbols,
				 u32 index);
/* The version that an exported symbol is defined with, or "". */
const char *urs_elf_symbols_version(const struct urs_elf_symbols *symbols,
				    u32 index);

#endif
