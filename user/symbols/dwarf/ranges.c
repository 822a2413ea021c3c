// SPDX-License-Identifier: GPL-2.0
#include "symbols/dwarf/ranges.h"

#include <dwarf.h>

#define RANGES_MAX 65536
/* The size of the header of .debug_rnglists, after its length field. */
#define LISTS_HEADER_SIZE 8

struct output {
	const struct urs_die_context *context;
	struct urs_ranges *ranges;
	u32 value;
};

static void add(const struct output *output, u64 start, u64 end)
{
	if (start >= output->context->code_start && start < end)
		urs_ranges_add(output->ranges, start, end - start,
			       output->value);
}

static u64 read_sized(struct urs_cursor *in, u8 size)
{
	return size == sizeof(u64) ? urs_cursor_u64(in) : urs_cursor_u32(in);
}

static struct urs_cursor section_from(struct urs_elf *elf, const char *name,
				      Dwarf_Die *unit, unsigned int base)
{
	struct urs_cursor section = urs_dwarf_section(elf, name);
	Dwarf_Attribute attribute;
	u8 size = 0;

	/* dwarf_formudata() would check it against the wrong section. */
	if (dwarf_attr(unit, base, &attribute) &&
	    dwarf_diecu(unit, &(Dwarf_Die){}, NULL, &size)) {
		struct urs_cursor value = urs_dwarf_section(elf, ".debug_info");

		urs_cursor_take(&value, attribute.valp - value.at);
		urs_cursor_take(&section, read_sized(&value, size));
	}
	return section;
}

void urs_die_context_split(struct urs_die_context *context, Dwarf_Die *skeleton,
			   struct urs_elf *elf, struct urs_elf *split)
{
	context->split = true;
	dwarf_cu_info(skeleton->cu, &context->version, NULL, NULL, NULL, NULL,
		      &context->address_size, &context->offset_size);
	if (dwarf_lowpc(skeleton, &context->base))
		context->base = 0;
	context->entries = urs_dwarf_section(split, ".debug_info.dwo");
	context->addresses = section_from(
		elf, ".debug_addr", skeleton,
		context->version >= 5 ? DW_AT_addr_base : DW_AT_GNU_addr_base);
	if (context->version >= 5)
		context->lists =
			urs_dwarf_section(split, ".debug_rnglists.dwo");
	else
		context->lists = section_from(elf, ".debug_ranges", skeleton,
					      DW_AT_GNU_ranges_base);
}

static u64 address_at(const struct urs_die_context *context, u64 index)
{
	struct urs_cursor table = context->addresses;

	urs_cursor_take_array(&table, index, context->address_size);
	return read_sized(&table, context->address_size);
}

/* Reads an index into .debug_addr, and returns the address there. */
static u64 read_indexed(const struct urs_die_context *context,
			struct urs_cursor *in)
{
	return address_at(context, urs_cursor_uleb(in));
}

static void read_old_list(const struct output *output, struct urs_cursor in)
{
	u8 size = output->context->address_size;
	u64 base = output->context->base;

	for (int i = 0; i < RANGES_MAX; i++) {
		u64 start = read_sized(&in, size), end = read_sized(&in, size);

		if (!start && !end)
			return;
		if (start == (size == sizeof(u64) ? UINT64_MAX : UINT32_MAX))
			base = end;
		else
			add(output, base + start, base + end);
	}
}

/* A .dwo file has no relocations, so only these kinds of entry occur in it. */
static void read_list(const struct output *output, struct urs_cursor in)
{
	const struct urs_die_context *context = output->context;
	u64 base = context->base, start;

	for (int i = 0; i < RANGES_MAX; i++) {
		switch (urs_cursor_u8(&in)) {
		case DW_RLE_base_addressx:
			base = read_indexed(context, &in);
			break;
		case DW_RLE_startx_endx:
			start = read_indexed(context, &in);
			add(output, start, read_indexed(context, &in));
			break;
		case DW_RLE_startx_length:
			start = read_indexed(context, &in);
			add(output, start, start + urs_cursor_uleb(&in));
			break;
		case DW_RLE_offset_pair:
			start = base + urs_cursor_uleb(&in);
			add(output, start, base + urs_cursor_uleb(&in));
			break;
		default:
			return;
		}
	}
}

static struct urs_cursor value_of(const struct urs_die_context *context,
				  const Dwarf_Attribute *attribute)
{
	struct urs_cursor value = context->entries;

	urs_cursor_take(&value, attribute->valp - value.at);
	return value;
}

static struct urs_cursor find_list(const struct urs_die_context *context,
				   const Dwarf_Attribute *attribute)
{
	struct urs_cursor value = value_of(context, attribute);
	struct urs_cursor list = context->lists;

	/* An index into offsets that follow the header, and count from there. */
	if (attribute->form == DW_FORM_rnglistx) {
		u64 index = urs_cursor_uleb(&value);

		if (urs_cursor_u32(&list) == UINT32_MAX)
			urs_cursor_u64(&list);
		urs_cursor_take(&list, LISTS_HEADER_SIZE);
		value = list;
		urs_cursor_take_array(&value, index, context->offset_size);
	}
	urs_cursor_take(&list, read_sized(&value, context->offset_size));
	return list;
}

bool urs_die_address(const struct urs_die_context *context, Dwarf_Die *die,
		     unsigned int name, u64 *address)
{
	Dwarf_Attribute attribute;
	struct urs_cursor value;
	Dwarf_Addr plain;
	u32 index = 0;

	if (!dwarf_attr(die, name, &attribute))
		return false;
	if (!context->split) {
		if (dwarf_formaddr(&attribute, &plain))
			return false;
		*address = plain;
		return true;
	}
	value = value_of(context, &attribute);
	if (attribute.form == DW_FORM_addrx ||
	    attribute.form == DW_FORM_GNU_addr_index)
		index = urs_cursor_uleb(&value);
	else if (attribute.form >= DW_FORM_addrx1 &&
		 attribute.form <= DW_FORM_addrx4)
		urs_cursor_read(&value, &index,
				attribute.form - DW_FORM_addrx1 + 1);
	else
		return false;
	*address = address_at(context, index);
	return true;
}

static void add_split(const struct output *output, Dwarf_Die *die)
{
	const struct urs_die_context *context = output->context;
	Dwarf_Attribute attribute;
	Dwarf_Word size;
	u64 start, end;

	if (dwarf_attr(die, DW_AT_ranges, &attribute)) {
		if (context->version >= 5)
			read_list(output, find_list(context, &attribute));
		else
			read_old_list(output, find_list(context, &attribute));
	} else if (urs_die_address(context, die, DW_AT_low_pc, &start)) {
		if (urs_die_address(context, die, DW_AT_high_pc, &end))
			add(output, start, end);
		else if (urs_die_number(die, DW_AT_high_pc, &size))
			add(output, start, start + size);
	}
}

static void add_plain(const struct output *output, Dwarf_Die *die)
{
	Dwarf_Addr base, start, end;
	ptrdiff_t at = 0;

	for (int i = 0; i < RANGES_MAX; i++) {
		at = dwarf_ranges(die, at, &base, &start, &end);
		if (at <= 0)
			return;
		add(output, start, end);
	}
}

bool urs_die_ranges(const struct urs_die_context *context, Dwarf_Die *die,
		    struct urs_ranges *ranges, u32 value)
{
	struct output output = { context, ranges, value };
	size_t before = ranges->list.count;

	if (before >= URS_DIE_RANGES_MAX)
		return false;
	if (context->split)
		add_split(&output, die);
	else
		add_plain(&output, die);
	return ranges->list.count > before;
}
