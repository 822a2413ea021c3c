// SPDX-License-Identifier: GPL-2.0
#include "runtimes/python/lines.h"

#define NO_LINE_STEP (-128)

/* The kinds of entries in a table of locations. Lower ones keep the line. */
enum {
	KIND_ONE_LINE = 10, /* this and the next two add 0, 1 and 2 */
	KIND_VARINT = 13, /* this and the next add a number that follows */
	KIND_NO_LINE = 15,
};

#define STARTS_ENTRY 0x80
#define VARINT_CONTINUES 0x40

/* 3.9: each pair of steps leads to the first instruction of a line. */
static u32 find_in_starts(struct urs_cursor table, bool is_whole, u32 line,
			  u64 offset)
{
	for (u64 start = 0; urs_cursor_left(&table) >= 2;) {
		start += urs_cursor_u8(&table);
		if (start > offset)
			return line;
		line += (s8)urs_cursor_u8(&table);
	}
	return is_whole ? line : 0;
}

/* 3.10: each pair is the size of a range, and the step to its line. */
static u32 find_in_ranges(struct urs_cursor table, u32 line, u64 offset)
{
	for (u64 end = 0; urs_cursor_left(&table) >= 2;) {
		s8 step;

		end += urs_cursor_u8(&table);
		step = (s8)urs_cursor_u8(&table);
		if (step != NO_LINE_STEP)
			line += step;
		if (end > offset)
			return step == NO_LINE_STEP ? 0 : line;
	}
	return 0;
}

/* Six bits a byte, lowest first. The number's lowest bit is its sign. */
static u32 read_signed_varint(struct urs_cursor *table)
{
	u8 byte = VARINT_CONTINUES;
	u32 value = 0;

	for (int shift = 0; shift < 32 && byte & VARINT_CONTINUES; shift += 6) {
		byte = urs_cursor_u8(table);
		value |= (u32)(byte & (VARINT_CONTINUES - 1)) << shift;
	}
	return value & 1 ? -(value >> 1) : value >> 1;
}

/* From 3.11: an entry's first byte has its kind and how many instructions. */
static u32 find_in_locations(struct urs_cursor table, u32 line, u64 offset)
{
	for (u64 end = 0; urs_cursor_left(&table);) {
		u8 first = urs_cursor_u8(&table), kind = first >> 3 & 15;

		if (!(first & STARTS_ENTRY))
			continue;
		if (kind >= KIND_ONE_LINE && kind < KIND_VARINT)
			line += kind - KIND_ONE_LINE;
		else if (kind >= KIND_VARINT && kind < KIND_NO_LINE)
			line += read_signed_varint(&table);
		end += 2ULL * ((first & 7) + 1);
		if (end > offset)
			return kind == KIND_NO_LINE || table.failed ? 0 : line;
	}
	return 0;
}

u32 urs_python_find_line(u8 minor, struct urs_cursor table, bool is_whole,
			 u32 first_line, u64 offset)
{
	if (minor == 9)
		return find_in_starts(table, is_whole, first_line, offset);
	if (minor == 10)
		return find_in_ranges(table, first_line, offset);
	return find_in_locations(table, first_line, offset);
}
