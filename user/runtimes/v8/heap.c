// SPDX-License-Identifier: GPL-2.0
#include "runtimes/v8/heap.h"

#include <errno.h>

#include "base/vec.h"
#include "source/host.h"

#define BLOCK_SIZE (16 * KIB)
#define TYPES_MAX 16384
#define ARRAY_BYTES_MAX (4 * MIB)
#define CHARACTERS_MAX 1024
#define PIECES_MAX 64

/* The budget grows with the samples' time, up to a limit. */
#define NS_FOR_A_BYTE 2
#define BUDGET_MAX (256 * MIB)
#define CACHED_READ_COST 64

/* A string's instance type is a set of bits. */
#define NOT_A_STRING 0xff80
#define STRING_UNCACHED 0x10
#define STRING_ONE_BYTE 0x08
#define STRING_SHAPE 0x07
enum {
	SEQUENTIAL,
	CONS,
	EXTERNAL,
	SLICED,
	THIN = 5
};

#define STRING_LENGTH 12
/* The characters, a cons's left part, or the string that a slice is of. */
#define STRING_FIRST 16
/* A cons's right part, a slice's offset, or an external string's characters. */
#define STRING_SECOND 24

/* A read is slow, and the samples of one round mostly need the same bytes. */
struct urs_v8_block {
	u64 address;
	u64 read_at;
	int error;
	u8 bytes[BLOCK_SIZE];
};

struct utf16 {
	u16 units[CHARACTERS_MAX];
	u32 length;
};

void urs_v8_heap_free(struct urs_v8_heap *heap)
{
	for (int i = 0; i < URS_V8_BLOCKS; i++)
		free(heap->blocks[i]);
	urs_map_free(&heap->types);
}

void urs_v8_heap_begin_sample(struct urs_v8_heap *heap, u64 time)
{
	u64 passed = time - urs_min(time, heap->refilled_at);

	heap->time = time;
	heap->refilled_at += passed;
	heap->budget +=
		urs_min(passed / NS_FOR_A_BYTE, BUDGET_MAX - heap->budget);
	if (heap->error == -EBUSY)
		heap->error = 0;
}

bool urs_v8_charge(struct urs_v8_heap *heap, u64 bytes)
{
	heap->budget -= urs_min(bytes, heap->budget);
	if (!heap->budget && !heap->error)
		heap->error = -EBUSY;
	return heap->budget;
}

static int read_live(struct urs_v8_heap *heap, u64 address, void *bytes,
		     size_t size)
{
	int error = heap->error;

	heap->read_at = urs_host_now();
	if (error)
		return error;
	error = heap->memory->read(heap->memory, address, bytes, size);
	urs_v8_charge(heap, BLOCK_SIZE);
	if (error == -ESRCH || error == -EACCES || error == -ENODATA)
		heap->error = error;
	return error;
}

static const struct urs_v8_block *block_at(struct urs_v8_heap *heap,
					   u64 address)
{
	struct urs_v8_block **slot =
		&heap->blocks[urs_hash_u64(address / BLOCK_SIZE) %
			      URS_V8_BLOCKS];
	struct urs_v8_block *block = *slot ?: urs_new(struct urs_v8_block);

	*slot = block;
	if (block->address == address && block->read_at > heap->time)
		return block;
	if (heap->error)
		return NULL;
	block->address = address;
	block->error = read_live(heap, address, block->bytes, BLOCK_SIZE);
	block->read_at = heap->read_at;
	return block;
}

bool urs_v8_read(struct urs_v8_heap *heap, u64 address, void *bytes,
		 size_t size)
{
	u64 offset = address % BLOCK_SIZE;
	const struct urs_v8_block *block;

	if (address < BLOCK_SIZE || address >= BIT_ULL(56) ||
	    !urs_v8_charge(heap, CACHED_READ_COST + size))
		return false;
	if (size > BLOCK_SIZE - offset)
		return !read_live(heap, address, bytes, size);
	block = block_at(heap, address - offset);
	if (!block)
		return false;
	/* Only some of a block's pages may be mapped. */
	if (block->error)
		return !read_live(heap, address, bytes, size);
	memcpy(bytes, block->bytes + offset, size);
	heap->read_at = block->read_at;
	return true;
}

u64 urs_v8_field(struct urs_v8_heap *heap, u64 object, u64 offset)
{
	u64 word;

	/* A weak pointer has a second tag bit. */
	return urs_v8_is_object(object) &&
			       urs_v8_read(heap, (object & ~3ULL) + offset,
					   &word, sizeof(word)) ?
		       word :
		       0;
}

/* The maps of all the types that matter here are read-only, and never move. */
u32 urs_v8_map_type(struct urs_v8_heap *heap, u64 map)
{
	u64 known = urs_map_get(&heap->types, map);
	u16 type;

	if (known)
		return known - 1;
	if (map % 8 != 1 ||
	    !urs_v8_read(heap, map - 1 + heap->layout->is.map_instance_type,
			 &type, sizeof(type)))
		return URS_V8_NO_TYPE;
	if (heap->types.count == TYPES_MAX)
		urs_map_free(&heap->types);
	urs_map_set(&heap->types, map, type + 1);
	return type;
}

u32 urs_v8_type(struct urs_v8_heap *heap, u64 object)
{
	return urs_v8_map_type(heap, urs_v8_field(heap, object, 0));
}

void *urs_v8_array(struct urs_v8_heap *heap, u64 array, size_t item_size,
		   u32 *count)
{
	u64 length = urs_v8_field(heap, array, URS_V8_ARRAY_LENGTH);
	u64 size = (length >> 32) * item_size;
	void *items;

	*count = 0;
	if ((u32)length || !size || size > ARRAY_BYTES_MAX)
		return NULL;
	items = urs_alloc(size, 1);
	if (!urs_v8_read(heap, array - 1 + URS_V8_ARRAY_ITEMS, items, size)) {
		free(items);
		return NULL;
	}
	*count = length >> 32;
	return items;
}

static u32 length_of(struct urs_v8_heap *heap, u64 string)
{
	return (u32)urs_v8_field(heap, string, STRING_LENGTH);
}

bool urs_v8_text_of(struct urs_v8_heap *heap, u64 string,
		    struct urs_v8_text *text)
{
	u64 skipped = 0;

	text->length = length_of(heap, string);
	for (int i = 0; i < PIECES_MAX; i++) {
		u32 type = urs_v8_type(heap, string);
		u32 shape = type & STRING_SHAPE;

		if (type & NOT_A_STRING ||
		    skipped + text->length > length_of(heap, string))
			return false;
		text->width = type & STRING_ONE_BYTE ? 1 : 2;
		if (shape == SEQUENTIAL || shape == EXTERNAL) {
			text->address = skipped * text->width +
					(shape == SEQUENTIAL ?
						 string - 1 + STRING_FIRST :
						 urs_v8_field(heap, string,
							      STRING_SECOND));
			return shape == SEQUENTIAL || !(type & STRING_UNCACHED);
		}
		if (shape == SLICED)
			skipped += urs_v8_field(heap, string, STRING_SECOND) >>
				   32;
		/* A cons that has been flattened has all of it on the left. */
		string = urs_v8_field(heap, string, STRING_FIRST);
	}
	return false;
}

static bool append_text(struct urs_v8_heap *heap, struct urs_v8_text text,
			struct utf16 *to)
{
	u32 length = urs_min(text.length, CHARACTERS_MAX - to->length);
	u8 bytes[2 * CHARACTERS_MAX];

	if (!urs_v8_read(heap, text.address, bytes,
			 (size_t)length * text.width))
		return false;
	for (size_t i = 0; i < length; i++)
		to->units[to->length++] =
			text.width == 1 ? bytes[i] :
					  bytes[2 * i] | bytes[2 * i + 1] << 8;
	return true;
}

static bool gather(struct urs_v8_heap *heap, u64 string, struct utf16 *to)
{
	u64 pending[PIECES_MAX + 1] = { string };
	struct urs_v8_text text;
	int count = 1;

	for (int pieces = 0; count && pieces < PIECES_MAX; pieces++) {
		string = pending[--count];
		if ((urs_v8_type(heap, string) &
		     (NOT_A_STRING | STRING_SHAPE)) == CONS) {
			pending[count++] =
				urs_v8_field(heap, string, STRING_SECOND);
			pending[count++] =
				urs_v8_field(heap, string, STRING_FIRST);
		} else if (!urs_v8_text_of(heap, string, &text) ||
			   !append_text(heap, text, to)) {
			return false;
		}
	}
	return !count;
}

static char *put_utf8(char *at, u32 point)
{
	int more = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);

	*at++ = (char)(more ? 0xff80 >> more | point >> 6 * more : point);
	while (more--)
		*at++ = (char)(0x80 | (point >> 6 * more & 0x3f));
	return at;
}

char *urs_v8_string(struct urs_v8_heap *heap, u64 string)
{
	struct utf16 from = {};
	char *result, *at;

	if (!gather(heap, string, &from))
		return NULL;
	at = result = urs_alloc(3 * from.length + 1, 1);
	for (u32 i = 0; i < from.length; i++) {
		u32 point = from.units[i];

		if (point >> 10 == 0x36 && i + 1 < from.length &&
		    from.units[i + 1] >> 10 == 0x37)
			point = 0x10000 + ((point & 0x3ff) << 10) +
				(from.units[++i] & 0x3ff);
		at = put_utf8(at, point);
	}
	return result;
}
