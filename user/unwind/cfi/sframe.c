// SPDX-License-Identifier: GPL-2.0
/*
 * Reads SFrame, which binutils specifies. Debian 12's libsframe knows only
 * version 1, and copies the whole section.
 */
#include "unwind/cfi/sframe.h"

#include <errno.h>

#define MAGIC 0xdee2
#define LAST_VERSION 3
#define FLAG_SORTED 0x1
#define FLAG_START_IS_RELATIVE 0x4 /* to its own field, not to the section */

/* In a function's first info byte. */
#define FUNCTION_WIDTH_MASK 0xf
#define FUNCTION_REPEATS 0x10 /* the rows hold for each entry of a PLT */
#define FUNCTION_IS_SIGNAL_FRAME 0x80
/* In the second, since version 3. Other types than 0 encode their rows anew. */
#define FUNCTION_TYPE_MASK 0x1f
#define VERSION_1_PLT_ENTRY_SIZE 16

#define ROW_FROM_SP 0x1
#define ROW_NR_WORDS(info) (((info) >> 1) & 0xf)
#define ROW_WIDTH(info) (((info) >> 5) & 0x3)

static const u8 entry_sizes[LAST_VERSION + 1] = { 0, 17, 20, 16 };

struct function {
	u64 start;
	u32 size;
	u32 nr_rows;
	u8 info;
	u8 type;
	u8 repeat_size;
	struct urs_cursor rows;
};

static struct urs_cursor cursor_at(const struct urs_sframe *sframe, u64 offset)
{
	struct urs_cursor cursor =
		urs_cursor_over(sframe->section.start, sframe->section.size);

	urs_cursor_take(&cursor, offset);
	return cursor;
}

int urs_sframe_init(struct urs_sframe *sframe, const struct urs_arch *arch,
		    const struct urs_bytes *section)
{
	struct urs_sframe found = { arch, *section };
	struct urs_cursor in = cursor_at(&found, 0);
	u8 auxiliary_size;
	u64 body;

	if (urs_cursor_u16(&in) != MAGIC)
		return -EINVAL;
	found.version = urs_cursor_u8(&in);
	if (!found.version || found.version > LAST_VERSION)
		return -ENOTSUP;
	found.flags = urs_cursor_u8(&in);
	urs_cursor_take(&in, 2); /* the ABI, and an offset that none uses */
	found.fixed_return_offset = (s8)urs_cursor_u8(&in);
	auxiliary_size = urs_cursor_u8(&in);
	found.nr_functions = urs_cursor_u32(&in);
	urs_cursor_take(&in,
			2 * sizeof(u32)); /* the count and size of the rows */
	found.functions = urs_cursor_u32(&in);
	found.rows = urs_cursor_u32(&in);
	body = in.at - section->start + auxiliary_size;
	found.functions += body;
	found.rows += body;
	if (in.failed || found.functions + (u64)found.nr_functions *
						   entry_sizes[found.version] >
				 section->size)
		return -EINVAL;
	*sframe = found;
	return 0;
}

static void read_function(const struct urs_sframe *sframe, u32 index,
			  struct function *function)
{
	u64 offset =
		sframe->functions + (u64)index * entry_sizes[sframe->version];
	struct urs_cursor in = cursor_at(sframe, offset);
	struct urs_cursor *rows = &function->rows;

	function->start = sframe->section.address +
			  (sframe->flags & FLAG_START_IS_RELATIVE ? offset : 0);
	function->start += sframe->version < 3 ? (u64)(s32)urs_cursor_u32(&in) :
						 urs_cursor_u64(&in);
	function->size = urs_cursor_u32(&in);
	*rows = cursor_at(sframe, sframe->rows + urs_cursor_u32(&in));
	if (sframe->version < 3) {
		function->nr_rows = urs_cursor_u32(&in);
		function->info = urs_cursor_u8(&in);
		function->type = 0;
		function->repeat_size = sframe->version == 1 ?
						VERSION_1_PLT_ENTRY_SIZE :
						urs_cursor_u8(&in);
		return;
	}
	function->nr_rows = urs_cursor_u16(rows);
	function->info = urs_cursor_u8(rows);
	function->type = urs_cursor_u8(rows) & FUNCTION_TYPE_MASK;
	function->repeat_size = urs_cursor_u8(rows);
}

static bool find_function(const struct urs_sframe *sframe, u64 address,
			  struct function *function)
{
	u32 low = 0, high = sframe->nr_functions;

	while (low < high) {
		u32 middle = sframe->flags & FLAG_SORTED ?
				     low + (high - low) / 2 :
				     low;

		read_function(sframe, middle, function);
		if (address - function->start < function->size)
			return true;
		if (sframe->flags & FLAG_SORTED && address < function->start)
			high = middle;
		else
			low = middle + 1;
	}
	return false;
}

/* A number of 1, 2 or 4 bytes, for a @width of 0, 1 or 2. */
static s32 read_number(struct urs_cursor *in, u8 width, bool is_signed)
{
	if (width == 0)
		return is_signed ? (s8)urs_cursor_u8(in) : urs_cursor_u8(in);
	if (width == 1)
		return is_signed ? (s16)urs_cursor_u16(in) : urs_cursor_u16(in);
	if (width > 2)
		urs_cursor_fail(in);
	return (s32)urs_cursor_u32(in);
}

static bool read_row(const struct urs_sframe *sframe, struct urs_cursor in,
		     struct urs_row *row)
{
	const struct urs_arch *arch = sframe->arch;
	u8 info = urs_cursor_u8(&in), left = ROW_NR_WORDS(info);
	s32 saved_return = (s32)sframe->fixed_return_offset;

	urs_row_init(row, left ? URS_ROW_RULES : URS_ROW_ROOT);
	if (!left--)
		return !in.failed;
	row->return_reg = arch->link == URS_NO_REG ? arch->ip : arch->link;
	row->cfa = urs_rule_register(info & ROW_FROM_SP ? arch->sp : arch->fp,
				     read_number(&in, ROW_WIDTH(info), true));
	if (!saved_return && left) {
		saved_return = read_number(&in, ROW_WIDTH(info), true);
		left--;
	}
	if (saved_return)
		urs_row_set(row, row->return_reg, URS_RULE_SAVED, saved_return);
	if (left) {
		s32 saved_fp = read_number(&in, ROW_WIDTH(info), true);
		bool is_popped = info & ROW_FROM_SP &&
				 (s64)row->cfa.value + saved_fp < 0;

		urs_row_set(row, arch->fp,
			    is_popped ? URS_RULE_POPPED : URS_RULE_SAVED,
			    saved_fp);
	}
	urs_for_each_reg(reg, arch->preserved & ~BIT_ULL(arch->sp) &
				      ~BIT_ULL(arch->fp))
		urs_row_set(row, reg, URS_RULE_UNDEFINED, 0);
	return !in.failed && (saved_return || arch->link != URS_NO_REG);
}

bool urs_sframe_find_row(const struct urs_sframe *sframe, u64 address,
			 struct urs_row *row)
{
	struct urs_cursor *in, found = { .failed = true };
	struct function function;
	u32 offset;

	if (!find_function(sframe, address, &function) || function.type ||
	    function.info & FUNCTION_IS_SIGNAL_FRAME)
		return false;
	offset = address - function.start;
	if (function.info & FUNCTION_REPEATS && function.repeat_size)
		offset %= function.repeat_size;
	in = &function.rows;
	for (u32 i = 0; i < function.nr_rows && !in->failed; i++) {
		u8 info;

		if ((u32)read_number(in, function.info & FUNCTION_WIDTH_MASK,
				     false) > offset)
			break;
		found = *in;
		info = urs_cursor_u8(in);
		urs_cursor_take(in, ROW_NR_WORDS(info) << ROW_WIDTH(info));
	}
	return !in->failed && !found.failed && read_row(sframe, found, row);
}
