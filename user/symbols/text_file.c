// SPDX-License-Identifier: GPL-2.0
#include "symbols/text_file.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"

#define BUFFER_SIZE (4 * URS_LINE_MAX)

struct reader {
	char buffer[BUFFER_SIZE + 1];
	size_t size;
	u64 offset; /* of the buffer, in the file */
	u64 whole; /* where the last whole line ends */
	bool skipping;
	urs_line_fn *handle;
	void *context;
};

static bool emit_line(struct reader *reader, size_t at, size_t length)
{
	if (reader->skipping || !length)
		return true;
	length = urs_min(length, URS_LINE_MAX);
	reader->buffer[at + length] = '\0';
	return reader->handle(reader->buffer + at, length, reader->offset + at,
			      reader->context);
}

/* Leaves the start of an unfinished line in the buffer. */
static bool emit_whole_lines(struct reader *reader)
{
	bool has_returns = memchr(reader->buffer, '\r', reader->size);
	size_t at = 0;
	char *end;

	for (size_t i = 0; has_returns && i < reader->size; i++)
		if (reader->buffer[i] == '\r')
			reader->buffer[i] = '\n';
	while ((end = memchr(reader->buffer + at, '\n', reader->size - at))) {
		if (!emit_line(reader, at, end - reader->buffer - at))
			return false;
		reader->skipping = false;
		at = end + 1 - reader->buffer;
		reader->whole = reader->offset + at;
	}
	if (reader->size - at > URS_LINE_MAX) {
		if (!emit_line(reader, at, reader->size - at))
			return false;
		reader->skipping = true;
		at = reader->size;
	}
	reader->size -= at;
	reader->offset += at;
	memmove(reader->buffer, reader->buffer + at, reader->size);
	return true;
}

int urs_read_lines(int fd, u64 *offset, u64 limit, urs_line_fn *handle,
		   void *context)
{
	urs_autofree struct reader *reader = urs_new(struct reader);
	ssize_t count;

	reader->offset = reader->whole = *offset;
	reader->handle = handle;
	reader->context = context;
	do {
		count = TEMP_FAILURE_RETRY(
			pread(fd, reader->buffer + reader->size,
			      BUFFER_SIZE - reader->size,
			      (off_t)(reader->offset + reader->size)));
		if (count < 0)
			return -errno;
		if (!count)
			emit_line(reader, 0, reader->size);
		reader->size += count;
	} while (count && emit_whole_lines(reader) &&
		 reader->offset - *offset < limit);
	*offset = reader->whole;
	return 0;
}

/* Each digit's value, plus 1. */
static const u8 hex_digits[256] = {
	['0'] = 1,  ['1'] = 2,	['2'] = 3,  ['3'] = 4,	['4'] = 5,  ['5'] = 6,
	['6'] = 7,  ['7'] = 8,	['8'] = 9,  ['9'] = 10, ['a'] = 11, ['b'] = 12,
	['c'] = 13, ['d'] = 14, ['e'] = 15, ['f'] = 16, ['A'] = 11, ['B'] = 12,
	['C'] = 13, ['D'] = 14, ['E'] = 15, ['F'] = 16,
};

bool urs_scan_hex(const char **text, u64 *value)
{
	const u8 *at = (const u8 *)*text;
	u64 sum = 0;

	if (at[0] == '0' && (at[1] == 'x' || at[1] == 'X'))
		at += 2;
	if (!hex_digits[*at])
		return false;
	for (; hex_digits[*at]; at++) {
		if (sum >> 60)
			return false;
		sum = sum << 4 | (hex_digits[*at] - 1);
	}
	*text = (const char *)at;
	*value = sum;
	return true;
}
