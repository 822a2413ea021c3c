// SPDX-License-Identifier: GPL-2.0
/* The index of a .dwp file, which libdw reads only from 0.191 on. */
#include <dwarf.h>

#include "symbols/dwarf/files.h"

#define COLUMNS_MAX 16

/* The GNU format, version 2, differs only in sections that are not read. */
static const char *const section_names[] = {
	[DW_SECT_INFO] = ".debug_info.dwo",
	[DW_SECT_ABBREV] = ".debug_abbrev.dwo",
	[DW_SECT_LINE] = ".debug_line.dwo",
	[DW_SECT_STR_OFFSETS] = ".debug_str_offsets.dwo",
	[DW_SECT_RNGLISTS] = ".debug_rnglists.dwo",
};

static u32 u32_at(struct urs_cursor table, u64 index)
{
	urs_cursor_take_array(&table, index, sizeof(u32));
	return urs_cursor_u32(&table);
}

/* The unit's row, counted from 1; 0 if the hash table lacks it. */
static u32 find_row(struct urs_cursor *index, u32 slots, u64 id)
{
	const u8 *ids = urs_cursor_take_array(index, slots, sizeof(id));
	struct urs_cursor rows = *index;
	u32 slot = id, step = id >> 32 | 1;

	urs_cursor_take_array(index, slots, sizeof(u32));
	for (u32 tries = 0; !index->failed && tries < slots; tries++) {
		u32 row;

		slot &= slots - 1;
		row = u32_at(rows, slot);
		if (!row || !memcmp(ids + slot * sizeof(id), &id, sizeof(id)))
			return row;
		slot += step;
	}
	return 0;
}

/* Only @package inflates a section, once for all of its units. */
static void share_section(struct urs_elf *package, struct urs_elf *unit,
			  const char *name, u32 offset, u64 size)
{
	const Elf_Data *data = urs_elf_named_data(package, name);

	if (!data)
		return;
	offset = urs_min(offset, data->d_size);
	urs_elf_section_replace(urs_elf_section(unit, name, NULL),
				(u8 *)data->d_buf + offset,
				urs_min(size, data->d_size - offset));
}

/* After the hash table: a row of kinds, rows of offsets and rows of sizes. */
struct urs_elf *urs_dwarf_package_find(struct urs_elf *package, u64 id)
{
	struct urs_cursor index = urs_dwarf_section(package, ".debug_cu_index");
	u64 columns, units, row;
	struct urs_elf *unit;

	urs_cursor_u32(&index); /* version */
	columns = urs_cursor_u32(&index);
	units = urs_cursor_u32(&index);
	row = find_row(&index, urs_cursor_u32(&index), id);
	if (!row || row > units || columns > COLUMNS_MAX)
		return NULL;
	unit = urs_elf_open(package->image);
	if (!unit)
		return NULL;
	share_section(package, unit, ".debug_str.dwo", 0, UINT64_MAX);
	for (u64 column = 0; column < columns; column++) {
		u32 kind = u32_at(index, column);

		if (kind < ARRAY_SIZE(section_names) && section_names[kind])
			share_section(package, unit, section_names[kind],
				      u32_at(index, row * columns + column),
				      u32_at(index,
					     (units + row) * columns + column));
	}
	return unit;
}
