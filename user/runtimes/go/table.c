// SPDX-License-Identifier: GPL-2.0
#include "runtimes/go/table.h"

#include "base/cursor.h"
#include "base/text.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1

/* Offsets in a function's record. */
#define RECORD_NAME 4
#define RECORD_FRAME_SIZES 16
#define RECORD_FLAGS_1_18 37
#define RECORD_FLAGS_1_20 41

#define FLAG_OUTERMOST 1
#define FLAG_WRITES_SP 2

struct go_function {
	u64 start;
	const char *name;
	u32 frame_sizes;
	u8 flags;
};

static struct urs_cursor cursor_at(const struct urs_go_table *table, u64 offset)
{
	struct urs_cursor cursor =
		urs_cursor_over(table->bytes.start, table->bytes.size);

	urs_cursor_take(&cursor, offset);
	return cursor;
}

static u32 u32_at(const struct urs_go_table *table, u64 offset)
{
	struct urs_cursor cursor = cursor_at(table, offset);

	return urs_cursor_u32(&cursor);
}

void urs_go_table_init(struct urs_go_table *table, const struct urs_arch *arch,
		       const struct urs_bytes *bytes)
{
	enum {
		COUNT,
		FILES,
		TEXT,
		NAMES,
		UNITS,
		PATHS,
		VALUES,
		FUNCTIONS,
		WORDS
	};
	struct urs_cursor in = urs_cursor_over(bytes->start, bytes->size);
	u32 magic = urs_cursor_u32(&in);
	u64 words[WORDS] = {};
	u8 quantum, word_size;

	urs_cursor_u16(&in);
	quantum = urs_cursor_u8(&in);
	word_size = urs_cursor_u8(&in);
	for (int i = 0; i < WORDS; i++)
		urs_cursor_read(&in, &words[i], arch->word_size);
	if (in.failed || (magic != MAGIC_1_18 && magic != MAGIC_1_20) ||
	    word_size != arch->word_size || !words[TEXT] ||
	    words[COUNT] > bytes->size)
		return;
	*table = (struct urs_go_table){
		.arch = arch,
		.bytes = *bytes,
		.nr_functions = words[COUNT],
		.quantum = quantum,
		.flags_offset = magic == MAGIC_1_18 ? RECORD_FLAGS_1_18 :
						      RECORD_FLAGS_1_20,
		.text = words[TEXT],
		.names = words[NAMES],
		.values = words[VALUES],
		.functions = words[FUNCTIONS],
	};
}

/* The index has a start and a record for each function, and then the end. */
static u64 function_start(const struct urs_go_table *table, u64 index)
{
	return table->text + u32_at(table, table->functions + index * 8);
}

static bool find_function(const struct urs_go_table *table, u64 address,
			  struct go_function *function)
{
	u64 low = 0, high = table->nr_functions, record;
	struct urs_cursor in;

	if (!high || address < function_start(table, low) ||
	    address >= function_start(table, high))
		return false;
	while (high - low > 1) {
		u64 middle = (low + high) / 2;

		if (function_start(table, middle) <= address)
			low = middle;
		else
			high = middle;
	}
	record = table->functions +
		 u32_at(table, table->functions + low * 8 + 4);
	function->start = function_start(table, low);
	function->frame_sizes = u32_at(table, record + RECORD_FRAME_SIZES);
	in = cursor_at(table,
		       table->names + u32_at(table, record + RECORD_NAME));
	function->name = urs_cursor_string(&in);
	in = cursor_at(table, record + table->flags_offset);
	function->flags = urs_cursor_u8(&in);
	return !in.failed && function->frame_sizes;
}

/* The table has pairs: a zigzag-coded change of size, and a length of code. */
static s32 frame_size_at(const struct urs_go_table *table,
			 const struct go_function *function, u64 address)
{
	struct urs_cursor in =
		cursor_at(table, table->values + function->frame_sizes);
	u64 end = function->start;
	u32 size = UINT32_MAX, change;

	while ((change = urs_cursor_uleb(&in))) {
		size += -(change & 1) ^ (change >> 1);
		end += urs_cursor_uleb(&in) * table->quantum;
		if (address < end)
			return size < INT32_MAX / 2 ? (s32)size : -1;
	}
	return -1;
}

static bool is_root(const struct go_function *function)
{
	/* The scheduler starts afresh on its own stack, and never returns. */
	if (!strcmp(function->name, "runtime.mcall"))
		return true;
	/* Outermost for Go, but the kernel's signal frame lies above it. */
	return (function->flags & FLAG_OUTERMOST) &&
	       !urs_text_starts_with(function->name, "runtime.sigtramp");
}

static void set_frame(const struct urs_arch *arch, s32 size,
		      struct urs_row *row)
{
	if (arch->link == URS_NO_REG) {
		row->return_reg = arch->ip;
		row->cfa = urs_rule_register(arch->sp, size + arch->word_size);
		urs_row_set(row, arch->ip, URS_RULE_SAVED, -arch->word_size);
		return;
	}
	row->return_reg = arch->link;
	row->cfa = urs_rule_register(arch->sp, size);
	if (size)
		urs_row_set(row, arch->link, URS_RULE_SAVED, -size);
}

/* A signal handler fakes a call of this function, to preempt a goroutine. */
static void set_preemption(const struct urs_arch *arch, s32 size,
			   struct urs_row *row)
{
	row->is_signal_frame = true;
	if (arch->link == URS_NO_REG)
		return;
	/* It has also pushed the link register, in 16 bytes of its own. */
	row->return_reg = arch->ip;
	row->cfa.value += 16;
	urs_row_set(row, arch->link, URS_RULE_SAVED, -16);
	urs_row_set(row, arch->ip, URS_RULE_SAVED, -16 - size);
	if (!size)
		row->rules[arch->ip] = urs_rule_register(arch->link, 0);
}

bool urs_go_find_row(const struct urs_go_table *table, u64 address,
		     struct urs_row *row)
{
	struct go_function function;
	s32 size;

	if (!find_function(table, address, &function))
		return false;
	size = frame_size_at(table, &function, address);
	if (size < 0)
		return false;
	if (is_root(&function)) {
		urs_row_init(row, URS_ROW_ROOT);
	} else if (function.flags & FLAG_WRITES_SP) {
		urs_row_init(row, URS_ROW_MISSING);
		row->end = URS_END_OTHER_STACK;
	} else {
		urs_row_init(row, URS_ROW_RULES);
		set_frame(table->arch, size, row);
		if (!strcmp(function.name, "runtime.asyncPreempt"))
			set_preemption(table->arch, size, row);
	}
	return true;
}

const char *urs_go_find_name(const struct urs_go_table *table, u64 address,
			     u64 *start)
{
	struct go_function function;

	if (!find_function(table, address, &function))
		return NULL;
	*start = function.start;
	return function.name;
}
