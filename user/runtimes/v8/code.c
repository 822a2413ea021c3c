// SPDX-License-Identifier: GPL-2.0
#include "runtimes/v8/code.h"

#include "base/clock.h"
#include "source/host.h"

#define SHARED_DATA 8
#define WRAPPER_SHARED 8
#define STREAM_CODE 8
#define CODE_STREAM 32
/* In V8 10, whose regular expressions do not mark their frames. */
#define OLD_CODE_FLAGS 48
#define OLD_REGEXP_KIND 3
/* What a function's data may be: baseline code, interpreter data, bytecode. */
#define DATA_HOPS_MAX 3
#define CODE_ALIGNMENT 32
/* How far below an address the start of its code is looked for. */
#define SEARCH_SIZE (256 * KIB)
#define BARREN_SIZE (4 * KIB)
#define CODE_SIZE_MAX (4 * MIB)
#define MEMORY_MAX (32 * MIB)
#define MAP_ENTRY_SIZE 32

/* V8's InliningPosition. */
struct raw_inlining {
	u64 position;
	s32 literal; /* or -1 for the function itself */
	u32 padding;
};

static size_t memory_of(const struct urs_v8_code *code)
{
	return sizeof(*code) +
	       (code->copy ? code->instructions.end - code->instructions.start :
			     0) +
	       code->positions.list.count * sizeof(struct urs_v8_position) +
	       code->inlinings.count * sizeof(struct urs_v8_inlining);
}

static void free_code(struct urs_v8_code *code)
{
	urs_vec_free(&code->positions.list);
	urs_vec_free(&code->inlinings);
	free(code->copy);
	free(code);
}

void urs_v8_codes_free(struct urs_v8_codes *codes)
{
	urs_map_for_each(slot, &codes->bytecode)
		free_code(slot->pointer);
	urs_vec_for_each(code, &codes->machine_code)
		free_code(*code);
	urs_map_free(&codes->barren);
	urs_map_free(&codes->bytecode);
	urs_vec_free(&codes->machine_code);
	urs_v8_functions_free(&codes->functions);
	codes->memory = 0;
}

static size_t total_memory(const struct urs_v8_codes *codes)
{
	return codes->memory + codes->functions.memory +
	       codes->barren.count * MAP_ENTRY_SIZE;
}

void urs_v8_codes_trim(struct urs_v8_codes *codes)
{
	if (total_memory(codes) > MEMORY_MAX)
		urs_v8_codes_free(codes);
}

bool urs_v8_codes_are_full(const struct urs_v8_codes *codes)
{
	return total_memory(codes) > 2 * MEMORY_MAX;
}

/* The index of the first machine code that ends above @address. */
static size_t search(const struct urs_v8_codes *codes, u64 address)
{
	size_t low = 0, high = codes->machine_code.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (codes->machine_code.items[middle]->instructions.end <=
		    address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

struct urs_v8_code *urs_v8_known_code(const struct urs_v8_codes *codes, u64 ip)
{
	size_t at = search(codes, ip);

	if (at == codes->machine_code.count ||
	    codes->machine_code.items[at]->instructions.start > ip)
		return NULL;
	return codes->machine_code.items[at];
}

struct urs_v8_code *urs_v8_known_bytecode(const struct urs_v8_codes *codes,
					  u64 object)
{
	return urs_map_get_pointer(&codes->bytecode, object);
}

static u64 item_of(struct urs_v8_heap *heap, u64 array, u64 index)
{
	if (index >= urs_v8_field(heap, array, URS_V8_ARRAY_LENGTH) >> 32)
		return 0;
	return urs_v8_field(heap, array, URS_V8_ARRAY_ITEMS + 8 * index);
}

static u64 serial_of(struct urs_v8_heap *heap, const struct urs_v8_code *code)
{
	const struct urs_v8_numbers *is = &heap->layout->is;
	u64 object = code->object;

	if (code->bytecode || !code->shared)
		return urs_v8_script_id(heap, code->shared);
	if (is->stream_type)
		object = urs_v8_field(heap, object, STREAM_CODE);
	return item_of(heap, urs_v8_field(heap, object, is->code_deopt_data),
		       is->deopt_inlinings - 2);
}

bool urs_v8_code_is_current(struct urs_v8_codes *codes,
			    struct urs_v8_code *code)
{
	u64 header[URS_V8_HEADER_WORDS], read_at;
	size_t size = sizeof(header);

	/* Instructions are patched, so they are not compared. */
	if (code->instructions.start)
		size = urs_min(size, codes->heap->layout->is.stream_start);
	if (!urs_v8_read(codes->heap, code->object - 1, header, size) ||
	    memcmp(header, code->header, size) != 0)
		return false;
	read_at = codes->heap->read_at;
	if (serial_of(codes->heap, code) != code->serial)
		return false;
	code->until =
		urs_max(code->until, urs_min(read_at, codes->heap->read_at));
	return true;
}

static struct urs_v8_code *new_code(struct urs_v8_heap *heap, u64 object)
{
	struct urs_v8_code *code = urs_new(struct urs_v8_code);

	code->object = object;
	urs_v8_read(heap, object - 1, code->header, sizeof(code->header));
	code->until = heap->read_at;
	code->since = urs_host_now();
	return code;
}

static void read_positions(struct urs_v8_heap *heap, u64 array,
			   struct urs_v8_code *code)
{
	u32 size;
	urs_autofree u8 *table = urs_v8_array(heap, array, 1, &size);

	if (table)
		urs_v8_positions_decode(heap->layout,
					urs_cursor_over(table, size),
					&code->positions);
}

/* Follows a function's data, or the first field of baseline code. */
static u64 bytecode_behind(struct urs_v8_heap *heap, u64 data)
{
	const struct urs_v8_numbers *is = &heap->layout->is;

	for (int i = 0; i < DATA_HOPS_MAX; i++) {
		u32 type = urs_v8_type(heap, data);

		if (type == is->bytecode_type)
			return data;
		if (type == is->code_type)
			data = urs_v8_field(heap, data, is->code_deopt_data);
		else if (type == is->interpreter_data_type)
			data = urs_v8_field(heap, data, SHARED_DATA);
		else
			break;
	}
	return 0;
}

u64 urs_v8_bytecode_of(struct urs_v8_heap *heap, u64 shared)
{
	if (urs_v8_type(heap, shared) != heap->layout->is.shared_type)
		return 0;
	return bytecode_behind(heap, urs_v8_field(heap, shared, SHARED_DATA));
}

struct urs_v8_code *urs_v8_read_bytecode(struct urs_v8_codes *codes, u64 object,
					 u64 shared)
{
	struct urs_v8_code *code = urs_v8_known_bytecode(codes, object);
	struct urs_v8_heap *heap = codes->heap;
	struct urs_v8_function *function;

	if (!object || urs_v8_bytecode_of(heap, shared) != object)
		return NULL;
	function = urs_v8_function_of(&codes->functions, heap, shared);
	if (!function)
		return NULL;
	if (code) {
		codes->memory -= memory_of(code);
		free_code(code);
	}
	code = new_code(heap, object);
	code->function = function;
	code->shared = shared;
	code->bytecode = object;
	code->serial = serial_of(heap, code);
	read_positions(heap,
		       urs_v8_field(heap, object,
				    heap->layout->is.bytecode_positions),
		       code);
	urs_map_set_pointer(&codes->bytecode, object, code);
	codes->memory += memory_of(code);
	return code;
}

/* Like bytecode, baseline code leaves its function for a frame to tell. */
static void read_baseline(struct urs_v8_heap *heap, u64 object,
			  struct urs_v8_code *code)
{
	const struct urs_v8_numbers *is = &heap->layout->is;
	u32 size = urs_v8_field(heap, code->bytecode, URS_V8_ARRAY_LENGTH) >>
		   32;
	u32 table_size;
	urs_autofree u8 *table = urs_v8_array(
		heap, urs_v8_field(heap, object, is->code_positions), 1,
		&table_size);
	urs_autofree u8 *bytecode =
		urs_alloc(urs_min(size, CODE_SIZE_MAX) + 1, 1);

	if (!table || size > CODE_SIZE_MAX ||
	    !urs_v8_read(heap, code->bytecode - 1 + is->bytecode_start,
			 bytecode, size))
		return;
	read_positions(heap,
		       urs_v8_field(heap, code->bytecode,
				    is->bytecode_positions),
		       code);
	code->prologue_size = urs_v8_positions_to_baseline(
		heap->layout, urs_cursor_over(bytecode, size),
		urs_cursor_over(table, table_size), &code->positions);
}

/* If an inlined function cannot be read, it stays NULL. */
static void read_inlinings(struct urs_v8_codes *codes, u64 deopt_data,
			   struct urs_v8_code *code)
{
	struct urs_v8_heap *heap = codes->heap;
	const struct urs_v8_numbers *is = &heap->layout->is;
	u64 literals = item_of(heap, deopt_data, is->deopt_literals);
	u32 size;
	urs_autofree struct raw_inlining *raw = urs_v8_array(
		heap, item_of(heap, deopt_data, is->deopt_inlinings), 1, &size);

	for (size_t i = 0; i < urs_min(size / sizeof(*raw), UINT16_MAX); i++) {
		struct urs_v8_inlining inlining = {
			code->function, urs_v8_position_of(raw[i].position)
		};

		if (urs_v8_codes_are_full(codes))
			inlining.function = NULL;
		else if (raw[i].literal >= 0)
			inlining.function = urs_v8_function_of(
				&codes->functions, heap,
				item_of(heap, literals, raw[i].literal) &
					~2ULL);
		code->is_incomplete |= !inlining.function;
		*urs_vec_push(&code->inlinings) = inlining;
	}
}

static u64 shared_of(struct urs_v8_heap *heap, u64 deopt_data)
{
	const struct urs_v8_numbers *is = &heap->layout->is;
	u64 shared = item_of(heap, deopt_data, is->deopt_inlinings - 1);

	if (is->shared_wrapper_type &&
	    urs_v8_type(heap, shared) == is->shared_wrapper_type)
		return urs_v8_field(heap, shared, WRAPPER_SHARED);
	return shared;
}

static void describe_code(struct urs_v8_codes *codes, u64 object,
			  struct urs_v8_code *code)
{
	struct urs_v8_heap *heap = codes->heap;
	const struct urs_v8_numbers *is = &heap->layout->is;
	u64 data = urs_v8_field(heap, object, is->code_deopt_data);

	code->bytecode = bytecode_behind(heap, data);
	if (code->bytecode) {
		read_baseline(heap, object, code);
		return;
	}
	code->shared = shared_of(heap, data);
	code->function =
		urs_v8_function_of(&codes->functions, heap, code->shared);
	code->is_incomplete = code->shared && !code->function;
	code->is_regexp = !is->regexp_frame &&
			  urs_v8_field(heap, object, OLD_CODE_FLAGS) % 16 ==
				  OLD_REGEXP_KIND;
	if (!code->function)
		return;
	read_positions(heap, urs_v8_field(heap, object, is->code_positions),
		       code);
	read_inlinings(codes, data, code);
}

/* The Code object of the instructions that start at @start, or 0. */
static u64 code_object_at(struct urs_v8_heap *heap, u64 start)
{
	const struct urs_v8_numbers *is = &heap->layout->is;
	u64 header = start - is->stream_start + 1, object;

	if (urs_v8_type(heap, header) != (is->stream_type ?: is->code_type))
		return 0;
	if (!is->stream_type)
		return header;
	object = urs_v8_field(heap, header, STREAM_CODE);
	return urs_v8_type(heap, object) == is->code_type &&
			       urs_v8_field(heap, object, CODE_STREAM) ==
				       header ?
		       object :
		       0;
}

static void insert(struct urs_v8_codes *codes, struct urs_v8_code *code)
{
	size_t at = search(codes, code->instructions.start), end = at;
	struct urs_v8_code **all = codes->machine_code.items;

	for (; end < codes->machine_code.count &&
	       all[end]->instructions.start < code->instructions.end;
	     end++) {
		codes->memory -= memory_of(all[end]);
		free_code(all[end]);
	}
	if (end > at)
		urs_vec_remove(&codes->machine_code, at, end - at);
	urs_vec_push(&codes->machine_code);
	all = codes->machine_code.items;
	memmove(all + at + 1, all + at,
		(codes->machine_code.count - 1 - at) * sizeof(code));
	all[at] = code;
	codes->memory += memory_of(code);
}

struct urs_v8_code *urs_v8_read_code(struct urs_v8_codes *codes, u64 ip,
				     u64 mapping_start)
{
	struct urs_v8_heap *heap = codes->heap;
	const struct urs_v8_numbers *is = &heap->layout->is;
	u64 start = ip - ip % CODE_ALIGNMENT, object = 0;
	u64 lowest = urs_max(mapping_start, ip - urs_min(ip, SEARCH_SIZE));
	struct urs_v8_code *code;
	u32 size;

	if (heap->time < urs_map_get(&codes->barren, ip / BARREN_SIZE))
		return NULL;
	for (; start >= lowest + is->stream_start && !heap->error;
	     start -= CODE_ALIGNMENT) {
		object = code_object_at(heap, start);
		if (object)
			break;
	}
	if (!object && !heap->error)
		urs_map_set(&codes->barren, ip / BARREN_SIZE,
			    heap->time + NSEC_PER_SEC);
	size = urs_v8_field(heap, object, is->code_size);
	if (ip - start >= size || size > CODE_SIZE_MAX)
		return NULL;
	code = new_code(heap, start - is->stream_start + 1);
	code->instructions = (struct urs_range){ start, start + size };
	describe_code(codes, object, code);
	code->serial = serial_of(heap, code);
	code->is_incomplete |= !heap->budget;
	insert(codes, code);
	return code;
}

const struct urs_v8_code *urs_v8_copy_code(struct urs_v8_codes *codes, u64 ip,
					   u64 mapping_start)
{
	struct urs_v8_code *code = urs_v8_known_code(codes, ip);
	struct urs_v8_heap *heap = codes->heap;
	size_t size;

	if (urs_v8_codes_are_full(codes))
		return NULL;
	if (!code || (heap->time > code->until &&
		      !urs_v8_code_is_current(codes, code) && !heap->error))
		code = urs_v8_read_code(codes, ip, mapping_start);
	if (!code || code->copy)
		return code;
	size = code->instructions.end - code->instructions.start;
	code->copy = urs_alloc(size, 1);
	if (urs_v8_read(heap, code->instructions.start, code->copy, size)) {
		codes->memory += size;
		return code;
	}
	free(code->copy);
	code->copy = NULL;
	return NULL;
}
