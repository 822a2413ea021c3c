// SPDX-License-Identifier: GPL-2.0
#include "object/elf/find_symbol.h"

/* A table's later entries are ignored. */
#define SYMBOLS_MAX (1 << 22)

bool urs_elf_find_symbol(struct urs_elf *elf, u32 type, const char *name,
			 GElf_Sym *symbol)
{
	size_t size = strlen(name) + 1;
	Elf_Data *table, *strings;
	Elf_Scn *section;
	GElf_Shdr header;

	section = elf ? urs_elf_section_of_type(elf, type, &header) : NULL;
	if (!section)
		return false;
	table = urs_elf_section_data(elf, section);
	strings =
		urs_elf_section_data(elf, elf_getscn(elf->elf, header.sh_link));
	if (!table || !strings || !strings->d_buf || strings->d_size < size)
		return false;
	for (int i = 1; i < SYMBOLS_MAX && gelf_getsym(table, i, symbol); i++)
		if (symbol->st_shndx != SHN_UNDEF &&
		    symbol->st_name <= strings->d_size - size &&
		    !memcmp((char *)strings->d_buf + symbol->st_name, name,
			    size))
			return true;
	return false;
}
