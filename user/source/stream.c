// SPDX-License-Identifier: GPL-2.0
#include "source/stream.h"

#include <errno.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/file.h"
#include "base/guard.h"

#define BLOCK_SIZE MIB
/* A mapped file's pages are dropped in large steps, to save system calls. */
#define RELEASE_STEP (16 * MIB)

static ssize_t fill_from_fd(void *context, void *buffer, size_t size)
{
	struct urs_stream *stream = context;
	struct pollfd ready[] = { { stream->fd, POLLIN },
				  { stream->stop_fd, POLLIN } };

	for (;;) {
		ssize_t count;

		if (poll(ready, ARRAY_SIZE(ready), -1) < 0)
			continue;
		stream->stopped = ready[1].revents;
		if (stream->stopped)
			return 0;
		count = read(stream->fd, buffer, size);
		if (count >= 0)
			return count;
		if (errno != EINTR && errno != EAGAIN)
			return urs_fail_errno("%s", stream->name);
	}
}

/* Starts a block at the position, with room for @size bytes from there. */
static struct urs_stream_block *add_block(struct urs_stream *stream,
					  size_t size)
{
	struct urs_stream_block block = { .capacity = urs_max(size + 8,
							      BLOCK_SIZE) };

	if (stream->spare.capacity >= block.capacity) {
		block = stream->spare;
		stream->spare = (struct urs_stream_block){};
	} else {
		block.bytes = urs_realloc(NULL, block.capacity, 1);
	}
	block.position = stream->position & ~7ULL;
	block.size = 0;
	if (stream->blocks.count) {
		struct urs_stream_block *last = urs_vec_last(&stream->blocks);
		size_t done = block.position - last->position;

		block.size = last->size - done;
		memcpy(block.bytes, last->bytes + done, block.size);
	}
	*urs_vec_push(&stream->blocks) = block;
	return urs_vec_last(&stream->blocks);
}

void urs_stream_open_filter(struct urs_stream *stream, urs_stream_fill *fill,
			    void *context)
{
	*stream = (struct urs_stream){ .fill = fill,
				       .context = context,
				       .fd = -1 };
}

static size_t tail_size(const struct urs_stream *stream)
{
	return urs_min(stream->size, sizeof(stream->tail));
}

static const u8 *tail_of(const struct urs_stream *stream)
{
	return stream->mapping + stream->size - tail_size(stream);
}

/* Mapping saves copying the stack bytes, most of which are never looked at. */
static void try_to_map(struct urs_stream *stream, size_t already_read)
{
	struct stat status;
	void *mapping;

	if (fstat(stream->fd, &status) || !S_ISREG(status.st_mode) ||
	    lseek(stream->fd, 0, SEEK_CUR) != (off_t)already_read ||
	    urs_guard_map(stream->fd, status.st_size, &mapping))
		return;
	stream->mapping = mapping;
	stream->size = status.st_size;
	memcpy(stream->tail, tail_of(stream), tail_size(stream));
}

int urs_stream_check(const struct urs_stream *stream)
{
	struct stat status;

	if (!stream->mapping)
		return 0;
	if (fstat(stream->fd, &status))
		return urs_fail_errno("%s", stream->name);
	if ((u64)status.st_size < stream->size ||
	    memcmp(stream->tail, tail_of(stream), tail_size(stream)) != 0)
		return urs_fail(
			-ESTALE,
			"%s: was truncated or overwritten while it was being read",
			stream->name);
	return 0;
}

void urs_stream_open(struct urs_stream *stream, int fd, const char *name,
		     const void *start, size_t size, int stop_fd)
{
	struct urs_stream_block *block;

	urs_stream_open_filter(stream, fill_from_fd, stream);
	stream->fd = fd;
	stream->stop_fd = stop_fd;
	stream->name = name;
	try_to_map(stream, size);
	if (stream->mapping)
		return;
	block = add_block(stream, size);
	if (size)
		memcpy(block->bytes, start, size);
	block->size = size;
}

void urs_stream_close(struct urs_stream *stream)
{
	if (stream->mapping)
		urs_guard_unmap(stream->mapping);
	urs_vec_for_each(block, &stream->blocks)
		free(block->bytes);
	urs_vec_free(&stream->blocks);
	free(stream->spare.bytes);
	urs_close_indirect(&stream->fd);
}

u64 urs_stream_available(const struct urs_stream *stream)
{
	const struct urs_stream_block *last;

	if (stream->mapping)
		return stream->size - stream->position;
	if (!stream->blocks.count)
		return 0;
	last = urs_vec_last(&stream->blocks);
	return last->position + last->size - stream->position;
}

const void *urs_stream_peek(struct urs_stream *stream, size_t size)
{
	struct urs_stream_block *block;

	if (stream->mapping)
		return size <= urs_stream_available(stream) ?
			       stream->mapping + stream->position :
			       NULL;
	block = stream->blocks.count ? urs_vec_last(&stream->blocks) : NULL;
	if (!block ||
	    stream->position + size > block->position + block->capacity)
		block = add_block(stream, size);
	while (urs_stream_available(stream) < size) {
		ssize_t count = stream->fill(stream->context,
					     block->bytes + block->size,
					     block->capacity - block->size);

		if (count <= 0) {
			stream->error = stream->error ?: (int)count;
			return NULL;
		}
		block->size += count;
	}
	return block->bytes + (stream->position - block->position);
}

bool urs_stream_skip(struct urs_stream *stream, u64 size)
{
	if (!urs_stream_peek(stream, size))
		return false;
	stream->position += size;
	return true;
}

void urs_stream_release(struct urs_stream *stream, u64 position)
{
	size_t done = 0;

	if (stream->mapping && position >= stream->released + RELEASE_STEP) {
		position -= position % RELEASE_STEP;
		madvise((void *)(stream->mapping + stream->released),
			position - stream->released, MADV_DONTNEED);
		stream->released = position;
	}
	while (done + 1 < stream->blocks.count &&
	       stream->blocks.items[done + 1].position + 8 <= position) {
		free(stream->spare.bytes);
		stream->spare = stream->blocks.items[done++];
	}
	urs_vec_remove(&stream->blocks, 0, done);
}
