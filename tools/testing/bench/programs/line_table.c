// SPDX-License-Identifier: GPL-2.0
/*
 * line_table ours|libdw FILE: looks up source lines as a profile does, for 8
 * addresses in each of 500 functions. Prints the CPU time and the heap that it
 * took, and a checksum of the lines.
 */
#include <dwarf.h>
#include <malloc.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/map.h"
#include "object/io/path.h"
#include "symbols/dwarf/files.h"
#include "symbols/dwarf/line_table.h"
#include "symbols/elf/symtab.h"

#define FUNCTIONS 500
#define ADDRESSES 8

static struct urs_line_sections sections;
static struct urs_map tables;

static u32 our_line(Dwarf_Die *unit, u64 address)
{
	struct urs_line_table *table =
		urs_map_get_pointer(&tables, dwarf_dieoffset(unit));
	Dwarf_Word offset = 0;
	u32 file, line;

	if (!table) {
		table = urs_new(struct urs_line_table);
		urs_map_set_pointer(&tables, dwarf_dieoffset(unit), table);
		urs_die_number(unit, DW_AT_stmt_list, &offset);
		if (!urs_line_table_open(table, &sections, offset, NULL))
			urs_line_table_index(table, 1);
	}
	if (!urs_line_table_find(table, address, &file, &line))
		return 0;
	return urs_line_table_path(table, file) ? line : 0;
}

static u32 libdw_line(Dwarf_Die *unit, u64 address)
{
	Dwarf_Line *row = dwarf_getsrc_die(unit, address);
	int line = 0;

	if (dwarf_linesrc(row, NULL, NULL))
		dwarf_lineno(row, &line);
	return line;
}

static size_t heap(void)
{
	struct mallinfo2 info = mallinfo2();

	return info.uordblks + info.hblkhd;
}

static bool find_unit(Dwarf *dwarf, u64 address, Dwarf_Die *die)
{
	Dwarf_CU *unit = NULL;

	while (!dwarf_get_units(dwarf, unit, &unit, NULL, NULL, die, NULL))
		if (dwarf_haspc(die, address) > 0)
			return true;
	return false;
}

static void measure(Dwarf *dwarf, const struct urs_ranges *functions, bool ours)
{
	const struct urs_code_range *chosen[FUNCTIONS];
	Dwarf_Die units[FUNCTIONS];
	u64 start, sum = 0;
	size_t before;

	for (u32 i = 0; i < FUNCTIONS; i++) {
		chosen[i] = &functions->list.items[urs_hash_u64(i) %
						   functions->list.count];
		if (!find_unit(dwarf, chosen[i]->start, &units[i]))
			chosen[i] = NULL;
	}
	before = heap();
	start = urs_clock_read(CLOCK_PROCESS_CPUTIME_ID);
	for (u32 i = 0; i < FUNCTIONS; i++) {
		for (u64 n = 0; chosen[i] && n < ADDRESSES; n++) {
			u64 address = chosen[i]->start +
				      chosen[i]->size * n / ADDRESSES;

			sum += ours ? our_line(&units[i], address) :
				      libdw_line(&units[i], address);
		}
	}
	printf("%llu ns %zu bytes, checksum %llu\n",
	       urs_clock_read(CLOCK_PROCESS_CPUTIME_ID) - start,
	       heap() - before, sum);
}

int main(int argc, char **argv)
{
	struct urs_elf *elf =
		argc == 3 ? urs_elf_adopt(urs_path_map(0, argv[2])) : NULL;
	struct urs_dwarf_files files;
	struct urs_symtab symtab;

	if (!elf || urs_dwarf_files_open(&files, elf, argv[2], 0)) {
		fputs("usage: line_table ours|libdw FILE-WITH-DWARF\n", stderr);
		return 2;
	}
	sections = (struct urs_line_sections){
		.lines = urs_dwarf_section(elf, ".debug_line"),
		.strings = urs_dwarf_section(elf, ".debug_str"),
		.line_strings = urs_dwarf_section(elf, ".debug_line_str"),
	};
	urs_symtab_init(&symtab, NULL, elf);
	measure(files.main.dwarf, &symtab.functions, !strcmp(argv[1], "ours"));
	return 0;
}
