// SPDX-License-Identifier: GPL-2.0
#include "runtimes/go/table.h"

#include <errno.h>

#include "base/cursor.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1

/* Offsets in a function's record. Go 1.20 inserted the start line. */
#define RECORD_NAME 4
#define RECORD_FRAME_SIZES 16
#define RECORD_FILES 20
#define RECORD_LINES 24
#define RECORD_NR_VALUE_TABLES 28
#define RECORD_UNIT 32
#define RECORD_START_LINE 36
/* These count from the end of the fixed part, which two arrays follow. */
#define RECORD_FLAGS (-3)
#define RECORD_NR_DATA (-1)

/* Indexes in those arrays. */
#define VALUE_TABLE_INLINED_CALL 2
#define DATA_INLINED_CALLS 3
#define NO_DATA UINT32_MAX

#define MAX_INLINE_DEPTH 1000

/* Indexed by urs_go_table.is_1_20. */
static const struct layout {
	u8 record_size;
	/* An inlined call. */
	u8 call_size;
	u8 call_name;
	u8 call_parent_pc;
	u8 call_start_line; /* 0 if it has none */
} layouts[] = { { 40, 20, 12, 16 }, { 44, 16, 4, 8, 12 } };

static struct urs_cursor cursor_at(const struct urs_bytes *bytes, u64 offset)
{
	struct urs_cursor cursor = urs_cursor_over(bytes->start, bytes->size);

	urs_cursor_take(&cursor, offset);
	return cursor;
}

/* These give 0 or "" outside the bytes. */
static u32 u32_at(const struct urs_bytes *bytes, u64 offset)
{
	struct urs_cursor cursor = cursor_at(bytes, offset);

	return urs_cursor_u32(&cursor);
}

static u8 u8_at(const struct urs_bytes *bytes, u64 offset)
{
	return offset < bytes->size ? bytes->start[offset] : 0;
}

static const char *string_at(const struct urs_bytes *bytes, u64 offset)
{
	struct urs_cursor cursor = cursor_at(bytes, offset);

	return urs_cursor_string(&cursor);
}

int urs_go_table_init(struct urs_go_table *table, const struct urs_arch *arch,
		      const struct urs_bytes *bytes)
{
	enum {
		COUNT,
		NR_FILES,
		TEXT,
		NAMES,
		UNITS,
		FILES,
		VALUES,
		FUNCTIONS,
		WORDS
	};
	struct urs_cursor in = cursor_at(bytes, 0);
	u32 magic = urs_cursor_u32(&in);
	u16 padding = urs_cursor_u16(&in);
	u8 quantum = urs_cursor_u8(&in);
	u8 word_size = urs_cursor_u8(&in);
	u64 words[WORDS] = {};

	if (magic != MAGIC_1_18 && magic != MAGIC_1_20)
		return -ENOTSUP;
	for (int i = 0; i < WORDS; i++)
		urs_cursor_read(&in, &words[i], arch->word_size);
	if (in.failed || padding || !quantum || word_size != arch->word_size ||
	    !words[COUNT] || words[COUNT] > bytes->size / 8 ||
	    words[NAMES] > words[FUNCTIONS] || words[FUNCTIONS] > bytes->size)
		return -EINVAL;
	*table = (struct urs_go_table){
		.arch = arch,
		.bytes = *bytes,
		.is_1_20 = magic == MAGIC_1_20,
		.quantum = quantum,
		.nr_functions = words[COUNT],
		.names = words[NAMES],
		.units = words[UNITS],
		.files = words[FILES],
		.values = words[VALUES],
		.functions = words[FUNCTIONS],
		.text = words[TEXT],
	};
	return 0;
}

/* The index has a start and a record for each function, and then the end. */
static u64 function_start(const struct urs_go_table *table, u64 index)
{
	return table->text +
	       u32_at(&table->bytes, table->functions + index * 8);
}

u64 urs_go_text_end(const struct urs_go_table *table)
{
	return function_start(table, table->nr_functions);
}

static u32 field_of(const struct urs_go_table *table,
		    const struct urs_go_function *function, u64 offset)
{
	return u32_at(&table->bytes, function->record + offset);
}

bool urs_go_find_function(const struct urs_go_table *table, u64 address,
			  struct urs_go_function *function)
{
	const struct urs_bytes *bytes = &table->bytes;
	u64 low = 0, high = table->nr_functions;

	if (address < function_start(table, low) ||
	    address >= urs_go_text_end(table))
		return false;
	while (high - low > 1) {
		u64 middle = (low + high) / 2;

		if (function_start(table, middle) <= address)
			low = middle;
		else
			high = middle;
	}
	function->code.start = function_start(table, low);
	function->code.end = function_start(table, high);
	function->record = table->functions +
			   u32_at(bytes, table->functions + low * 8 + 4);
	function->name = string_at(
		bytes, table->names + field_of(table, function, RECORD_NAME));
	function->flags = u8_at(
		bytes, function->record + layouts[table->is_1_20].record_size +
			       RECORD_FLAGS);
	/* C functions that Go's linker has linked are listed without tables. */
	return field_of(table, function, RECORD_FRAME_SIZES);
}

/*
 * A value table has pairs: a zigzag-coded change of the value, which starts at
 * -1, and the length of the code that it holds for. False where it is negative.
 */
static bool find_value(const struct urs_go_table *table,
		       const struct urs_go_function *function, u32 offset,
		       u64 address, u32 *value)
{
	struct urs_cursor in = cursor_at(&table->bytes, table->values + offset);
	u64 end = function->code.start;

	*value = UINT32_MAX;
	for (bool is_first = true; offset && !in.failed; is_first = false) {
		u32 change = urs_cursor_uleb(&in);

		if (!change && !is_first)
			break;
		*value += -(change & 1) ^ (change >> 1);
		end += urs_cursor_uleb(&in) * table->quantum;
		if (address < end)
			return *value <= INT32_MAX;
	}
	return false;
}

bool urs_go_frame_size(const struct urs_go_table *table,
		       const struct urs_go_function *function, u64 address,
		       s32 *size)
{
	u32 value;

	if (!find_value(table, function,
			field_of(table, function, RECORD_FRAME_SIZES), address,
			&value) ||
	    value > INT32_MAX / 2)
		return false;
	*size = (s32)value;
	return true;
}

static void set_position(const struct urs_go_table *table,
			 const struct urs_go_function *function, u64 address,
			 struct urs_source_line *line)
{
	u64 unit = field_of(table, function, RECORD_UNIT);
	u32 file, name;

	line->file = NULL;
	if (!find_value(table, function,
			field_of(table, function, RECORD_LINES), address,
			&line->line))
		line->line = 0;
	if (!find_value(table, function,
			field_of(table, function, RECORD_FILES), address,
			&file))
		return;
	name = u32_at(&table->bytes, table->units + (unit + file) * 4);
	if (name != NO_DATA)
		line->file = string_at(&table->bytes, table->files + name);
}

/* Finds the offset in function_data of the inlined call that @address is in. */
static bool find_inlined_call(const struct urs_go_table *table,
			      const struct urs_go_function *function,
			      u64 address, u64 *call)
{
	const struct layout *layout = &layouts[table->is_1_20];
	u64 nr_tables = field_of(table, function, RECORD_NR_VALUE_TABLES);
	u8 nr_data =
		u8_at(&table->bytes,
		      function->record + layout->record_size + RECORD_NR_DATA);
	u32 indexes, calls, index;

	if (nr_tables <= VALUE_TABLE_INLINED_CALL ||
	    nr_data <= DATA_INLINED_CALLS)
		return false;
	indexes = field_of(table, function,
			   layout->record_size + VALUE_TABLE_INLINED_CALL * 4);
	calls = field_of(table, function,
			 layout->record_size +
				 (nr_tables + DATA_INLINED_CALLS) * 4);
	if (calls == NO_DATA ||
	    !find_value(table, function, indexes, address, &index))
		return false;
	*call = calls + (u64)index * layout->call_size;
	return *call + layout->call_size <= table->function_data.size;
}

u32 urs_go_find_lines(const struct urs_go_table *table, u64 address,
		      struct urs_source_line *lines, u32 max)
{
	const struct layout *layout = &layouts[table->is_1_20];
	const struct urs_bytes *data = &table->function_data;
	struct urs_go_function function;
	u32 count = 0;
	u64 call;

	if (!max || !urs_go_find_function(table, address, &function))
		return 0;
	/* Each call names an instruction that has the position of its call site. */
	for (int i = 0; i < MAX_INLINE_DEPTH &&
			find_inlined_call(table, &function, address, &call);
	     i++) {
		struct urs_source_line *line = &lines[count];

		line->function = string_at(
			&table->bytes,
			table->names + u32_at(data, call + layout->call_name));
		line->start_line =
			layout->call_start_line ?
				u32_at(data, call + layout->call_start_line) :
				0;
		set_position(table, &function, address, line);
		address = function.code.start +
			  u32_at(data, call + layout->call_parent_pc);
		count += count + 1 < max;
	}
	lines[count].function = function.name;
	lines[count].start_line =
		table->is_1_20 ? field_of(table, &function, RECORD_START_LINE) :
				 0;
	set_position(table, &function, address, &lines[count]);
	return count + 1;
}
