/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_RUNTIMES_V8_HEAP_H
#define URS_RUNTIMES_V8_HEAP_H

#include "base/map.h"
#include "maps/live_memory.h"
#include "runtimes/v8/layout.h"

#define URS_V8_BLOCKS 64
#define URS_V8_NO_TYPE UINT32_MAX
/* Offsets in arrays of words or of bytes. */
#define URS_V8_ARRAY_LENGTH 8
#define URS_V8_ARRAY_ITEMS 16

/*
 * Reads V8's objects from the running process. An object is given by its tagged
 * pointer. It may have been moved or freed since, so nothing here fails loudly:
 * what cannot be read is 0, NULL or of URS_V8_NO_TYPE.
 */
struct urs_v8_heap {
	const struct urs_v8_layout *layout;
	struct urs_live_memory *memory;
	u64 time; /* of the sample: every byte given was read after it */
	u64 read_at; /* when the bytes that were last given were read */
	/* Why no read will succeed any more, or with -EBUSY in this sample; or 0. */
	int error;
	/* So that no memory can keep us busy. In bytes; without it reads fail. */
	u64 budget;
	u64 refilled_at; /* the latest sample's time */
	struct urs_map types; /* by map, plus 1 */
	struct urs_v8_block *blocks[URS_V8_BLOCKS];
};

/* The characters of a string, which are Latin-1 or UTF-16. */
struct urs_v8_text {
	u64 address;
	u32 length;
	u32 width;
};

static inline bool urs_v8_is_object(u64 word)
{
	return word & 1;
}

/* A small integer is in the upper half of its word. */
static inline s32 urs_v8_integer(u64 word)
{
	return (s32)(word >> 32);
}

void urs_v8_heap_free(struct urs_v8_heap *heap);
void urs_v8_heap_begin_sample(struct urs_v8_heap *heap, u64 time);
/* Takes the cost of some work from the budget. False once that is used up. */
bool urs_v8_charge(struct urs_v8_heap *heap, u64 bytes);

bool urs_v8_read(struct urs_v8_heap *heap, u64 address, void *bytes,
		 size_t size);
u64 urs_v8_field(struct urs_v8_heap *heap, u64 object, u64 offset);
u32 urs_v8_map_type(struct urs_v8_heap *heap, u64 map);
u32 urs_v8_type(struct urs_v8_heap *heap, u64 object);

/* A copy of an array's items, of @item_size each. The caller frees it. */
void *urs_v8_array(struct urs_v8_heap *heap, u64 array, size_t item_size,
		   u32 *count);

/* False unless the string's characters are in one piece. */
bool urs_v8_text_of(struct urs_v8_heap *heap, u64 string,
		    struct urs_v8_text *text);
/* The start of a string, in UTF-8. The caller frees it. */
char *urs_v8_string(struct urs_v8_heap *heap, u64 string);

#endif
