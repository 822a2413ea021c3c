/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_BASE_CURSOR_H
#define URS_BASE_CURSOR_H

#include <string.h>

#include "base/types.h"

/*
 * Reads binary data in the machine's byte order, with bounds checks. A read
 * past the end gives zeroes and sets @failed, which stays set: check it once,
 * after a group of reads and before acting on them.
 */
struct urs_cursor {
	const u8 *at;
	const u8 *end;
	bool failed;
};

static inline struct urs_cursor urs_cursor_over(const void *bytes, size_t size)
{
	const u8 *start = bytes ? bytes : (const u8 *)"";

	return (struct urs_cursor){ start, start + (bytes ? size : 0) };
}

static inline size_t urs_cursor_left(const struct urs_cursor *cursor)
{
	return cursor->end - cursor->at;
}

static inline void urs_cursor_fail(struct urs_cursor *cursor)
{
	cursor->at = cursor->end;
	cursor->failed = true;
}

/* Steps over @size bytes and returns them, or NULL. */
static inline const void *urs_cursor_take(struct urs_cursor *cursor, u64 size)
{
	const u8 *bytes = cursor->at;

	if (unlikely(size > urs_cursor_left(cursor))) {
		urs_cursor_fail(cursor);
		return NULL;
	}
	cursor->at += size;
	return bytes;
}

static inline const void *urs_cursor_take_array(struct urs_cursor *cursor,
						u64 count, size_t size)
{
	u64 total;

	if (__builtin_mul_overflow(count, size, &total))
		total = UINT64_MAX;
	return urs_cursor_take(cursor, total);
}

static inline void urs_cursor_read(struct urs_cursor *cursor, void *value,
				   size_t size)
{
	const void *bytes = urs_cursor_take(cursor, size);

	if (likely(bytes))
		memcpy(value, bytes, size);
	else
		memset(value, 0, size);
}

static inline u8 urs_cursor_u8(struct urs_cursor *cursor)
{
	u8 value;

	urs_cursor_read(cursor, &value, sizeof(value));
	return value;
}

static inline u16 urs_cursor_u16(struct urs_cursor *cursor)
{
	u16 value;

	urs_cursor_read(cursor, &value, sizeof(value));
	return value;
}

static inline u32 urs_cursor_u32(struct urs_cursor *cursor)
{
	u32 value;

	urs_cursor_read(cursor, &value, sizeof(value));
	return value;
}

static inline u64 urs_cursor_u64(struct urs_cursor *cursor)
{
	u64 value;

	urs_cursor_read(cursor, &value, sizeof(value));
	return value;
}

/* Reads a LEB128 number, and sets *@bits to the bits that it was coded in. */
static inline u64 urs_cursor_leb(struct urs_cursor *cursor, unsigned int *bits)
{
	u64 value = 0;

	for (*bits = 0; *bits < 64;) {
		u8 byte = urs_cursor_u8(cursor);

		value |= (u64)(byte & 0x7f) << *bits;
		*bits += 7;
		if (!(byte & 0x80))
			return value;
	}
	urs_cursor_fail(cursor);
	return 0;
}

static inline u64 urs_cursor_uleb(struct urs_cursor *cursor)
{
	unsigned int bits;

	return urs_cursor_leb(cursor, &bits);
}

static inline s64 urs_cursor_sleb(struct urs_cursor *cursor)
{
	unsigned int bits;
	u64 value = urs_cursor_leb(cursor, &bits);

	if (bits < 64 && value >> (bits - 1))
		value |= ~0ULL << bits;
	return (s64)value;
}

/* Reads a C string. Fails, and returns "", if the data ends before its NUL. */
static inline const char *urs_cursor_string(struct urs_cursor *cursor)
{
	size_t length =
		strnlen((const char *)cursor->at, urs_cursor_left(cursor));
	const char *text = urs_cursor_take(cursor, length + 1);

	return text ? text : "";
}

#endif
