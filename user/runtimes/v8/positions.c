// SPDX-License-Identifier: GPL-2.0
#include "runtimes/v8/positions.h"

/* From this version on, an entry also tells whether a breakpoint may be there. */
#define VERSION_WITH_TWO_FLAGS 14
/* These two bytecodes widen the operands of the next. */
#define NR_PREFIXES 2

struct urs_v8_position urs_v8_position_of(u64 packed)
{
	bool is_in_builtin = packed & 1;

	return (struct urs_v8_position){
		.character = is_in_builtin ?
				     URS_V8_NO_CHARACTER :
				     (u32)(packed >> 1 & 0x3fffffff) - 1,
		.inlining = packed >> 31 & 0xffff,
	};
}

static u64 read_zigzag(struct urs_cursor *table)
{
	u64 value = urs_cursor_uleb(table);

	return value >> 1 ^ -(value & 1);
}

/* An entry has the change of the offset, with flags, and that of the position. */
void urs_v8_positions_decode(const struct urs_v8_layout *layout,
			     struct urs_cursor table,
			     struct urs_v8_positions *positions)
{
	int flag_bits = layout->is.major >= VERSION_WITH_TWO_FLAGS ? 2 : 1;
	u64 offset = -1, packed = 0;

	while (urs_cursor_left(&table)) {
		struct urs_v8_position position;

		offset += urs_cursor_uleb(&table) >> flag_bits;
		packed += read_zigzag(&table);
		if (table.failed)
			return;
		position = urs_v8_position_of(packed);
		position.offset = (s32)offset;
		*urs_vec_push(&positions->list) = position;
	}
}

struct urs_v8_position
urs_v8_positions_find(const struct urs_v8_positions *positions, s64 offset)
{
	size_t low = 0, high = positions->list.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (positions->list.items[middle].offset <= offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? positions->list.items[low - 1] : urs_v8_position_of(0);
}

static void skip_bytecode(const struct urs_v8_layout *layout,
			  struct urs_cursor *bytecode)
{
	u32 opcode = urs_cursor_u8(bytecode), width = 0;

	if (opcode < NR_PREFIXES) {
		width = opcode + 1;
		opcode = urs_cursor_u8(bytecode);
	}
	if (opcode >= layout->nr_bytecodes)
		urs_cursor_fail(bytecode);
	else
		urs_cursor_take(
			bytecode,
			layout->bytecode_sizes[width * layout->nr_bytecodes +
					       opcode] -
				1);
}

u32 urs_v8_positions_to_baseline(const struct urs_v8_layout *layout,
				 struct urs_cursor bytecode,
				 struct urs_cursor table,
				 struct urs_v8_positions *positions)
{
	size_t size = urs_cursor_left(&bytecode);
	u32 prologue = urs_cursor_uleb(&table), offset = prologue;
	struct urs_v8_positions result = {};

	*urs_vec_push(&result.list) = urs_v8_positions_find(positions, -1);
	while (urs_cursor_left(&bytecode) && urs_cursor_left(&table)) {
		struct urs_v8_position position = urs_v8_positions_find(
			positions, (s64)(size - urs_cursor_left(&bytecode)));

		position.offset = (s32)offset;
		if (position.character != urs_vec_last(&result.list)->character)
			*urs_vec_push(&result.list) = position;
		offset += urs_cursor_uleb(&table);
		skip_bytecode(layout, &bytecode);
	}
	/* Unless both end together, the sizes are not those of this bytecode. */
	if (bytecode.failed || urs_cursor_left(&bytecode) ||
	    urs_cursor_left(&table))
		result.list.count = 0;
	urs_vec_free(&positions->list);
	*positions = result;
	return prologue;
}
