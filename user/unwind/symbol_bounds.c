// SPDX-License-Identifier: GPL-2.0
#include "unwind/symbol_bounds.h"

static int compare_starts(const void *left, const void *right)
{
	const struct urs_range *a = left, *b = right;

	return (a->start > b->start) - (a->start < b->start);
}

/* The cold part of a function has a symbol, but is entered by a jump. */
static bool is_function(struct urs_elf *elf, const GElf_Shdr *table,
			const GElf_Sym *symbol)
{
	const char *name;

	if (GELF_ST_TYPE(symbol->st_info) != STT_FUNC || !symbol->st_size ||
	    symbol->st_shndx == SHN_UNDEF)
		return false;
	if (GELF_ST_BIND(symbol->st_info) != STB_LOCAL)
		return true;
	name = elf_strptr(elf->elf, table->sh_link, symbol->st_name);
	return name && !strstr(name, ".cold");
}

void urs_symbol_bounds_read(struct urs_elf *elf,
			    struct urs_symbol_bounds *bounds)
{
	GElf_Shdr table;
	Elf_Scn *section =
		urs_elf_section_of_type(elf, SHT_SYMTAB, &table) ?:
			urs_elf_section_of_type(elf, SHT_DYNSYM, &table);
	Elf_Data *data = urs_elf_section_data(elf, section);
	GElf_Sym symbol;

	for (int i = 0; data && gelf_getsym(data, i, &symbol); i++)
		if (is_function(elf, &table, &symbol))
			*urs_vec_push(&bounds->list) =
				(struct urs_range){ symbol.st_value,
						    symbol.st_value +
							    symbol.st_size };
	urs_vec_sort(&bounds->list, compare_starts);
}

struct urs_range urs_symbol_bounds_find(const struct urs_symbol_bounds *bounds,
					u64 address)
{
	size_t low = 0, high = bounds->list.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (bounds->list.items[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	if (low && address < bounds->list.items[low - 1].end)
		return bounds->list.items[low - 1];
	return (struct urs_range){};
}
