/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SOURCE_STREAM_H
#define URS_SOURCE_STREAM_H

#include <sys/types.h>

#include "base/vec.h"

/*
 * The bytes of a recording, from a mapped file, a pipe or a decompressor.
 * Bytes from a peek stay valid until they are released. Positions that are
 * multiples of 8 have aligned addresses. As with ferror(3), a read error looks
 * like the end of the data, and the caller then checks @error.
 */

/* Like read(2), but returns -errno with a message. */
typedef ssize_t urs_stream_fill(void *context, void *buffer, size_t size);

struct urs_stream_block {
	u8 *bytes;
	size_t capacity;
	size_t size;
	u64 position; /* of its first byte */
};

struct urs_stream {
	u64 position;
	int error; /* of the fill function, once it has failed */
	bool stopped; /* the data only seems to have ended: see stop_fd */
	/* The whole file if it is mapped; otherwise NULL and 0. */
	const u8 *mapping;
	u64 size;

	u64 released;
	u8 tail[64]; /* the last bytes of a mapped file, when it was opened */
	urs_stream_fill *fill;
	void *context;
	int fd;
	int stop_fd;
	const char *name;
	URS_VEC(struct urs_stream_block) blocks;
	struct urs_stream_block spare;
};

/*
 * Takes over @fd, from which the @size bytes at @start have been read. Once
 * @stop_fd is readable, the stream acts as if the data had ended.
 */
void urs_stream_open(struct urs_stream *stream, int fd, const char *name,
		     const void *start, size_t size, int stop_fd);
void urs_stream_open_filter(struct urs_stream *stream, urs_stream_fill *fill,
			    void *context);
void urs_stream_close(struct urs_stream *stream);

/* The next @size bytes, or NULL if the data ends before them. */
const void *urs_stream_peek(struct urs_stream *stream, size_t size);
/* How many bytes can be peeked at without waiting. */
u64 urs_stream_available(const struct urs_stream *stream);
/* Advances by @size bytes. Returns false if the data ends before them. */
bool urs_stream_skip(struct urs_stream *stream, u64 size);
/*
 * Fails if a mapped file has been truncated or overwritten. What was read from
 * it since the last check may then be zeroes, or another file's bytes.
 */
int urs_stream_check(const struct urs_stream *stream);
/* Frees the bytes before @position. */
void urs_stream_release(struct urs_stream *stream, u64 position);

#endif
