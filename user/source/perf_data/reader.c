// SPDX-License-Identifier: GPL-2.0
#include "source/perf_data/reader.h"

#include <errno.h>

#include "base/error.h"
#include "source/perf_data/types.h"

/* The largest block of tracing data or of a hardware trace that we accept. */
#define PAYLOAD_MAX (256 * MIB)
#define RECORDS_AHEAD 3

static ssize_t decompress(void *context, void *buffer, size_t size)
{
	struct urs_perf_reader *reader = context;
	ZSTD_outBuffer out = { buffer, size };

	do {
		if (ZSTD_isError(ZSTD_decompressStream(
			    reader->decompressor, &out, &reader->compressed)))
			return urs_fail(-EBADMSG,
					"its compressed data is damaged");
	} while (!out.pos && reader->compressed.pos < reader->compressed.size);
	return (ssize_t)out.pos;
}

void urs_perf_reader_init(struct urs_perf_reader *reader,
			  struct urs_stream *file, u64 end, bool unfinished)
{
	*reader = (struct urs_perf_reader){ .file = file,
					    .end = end,
					    .unfinished = unfinished };
	urs_stream_open_filter(&reader->decompressed, decompress, reader);
}

void urs_perf_reader_free(struct urs_perf_reader *reader)
{
	urs_stream_close(&reader->decompressed);
	ZSTD_freeDStream(reader->decompressor);
	urs_vec_for_each(copy, &reader->copies)
		free(copy->bytes);
	urs_vec_free(&reader->copies);
}

/* perf 6.1 does not pad compressed records, which misaligns later ones. */
static const void *aligned(struct urs_perf_reader *reader, const void *bytes,
			   size_t size)
{
	struct urs_perf_copy *copy;

	if (likely((uintptr_t)bytes % 8 == 0))
		return bytes;
	copy = urs_vec_push(&reader->copies);
	*copy = (struct urs_perf_copy){ urs_memdup(bytes, size),
					reader->file->position };
	return copy->bytes;
}

/* Returns 1, 0 if @stream holds no whole record, or -errno. */
static int take(struct urs_perf_reader *reader, struct urs_stream *stream,
		const struct perf_event_header **record)
{
	const void *bytes =
		urs_stream_peek(stream, sizeof(struct perf_event_header));
	struct perf_event_header header;

	if (!bytes)
		return stream->error;
	memcpy(&header, bytes, sizeof(header));
	if (header.size < sizeof(header) || !header.type)
		return urs_fail(-EBADMSG, "damaged");
	bytes = urs_stream_peek(stream, header.size);
	if (!bytes)
		return stream->error;
	stream->position += header.size;
	/* Most samples have the same size, which predicts the next offsets. */
	if (urs_stream_available(stream) > (u64)RECORDS_AHEAD * header.size)
		for (int i = 2; i <= RECORDS_AHEAD; i++)
			__builtin_prefetch((const char *)bytes +
					   (size_t)i * header.size);
	*record = aligned(reader, bytes, header.size);
	return 1;
}

static int take_from_file(struct urs_perf_reader *reader,
			  const struct perf_event_header **record)
{
	int found;

	if (reader->file->position >= reader->end)
		return 0;
	found = take(reader, reader->file, record);
	if (!found && (reader->end != UINT64_MAX || reader->unfinished ||
		       urs_stream_available(reader->file)))
		return urs_fail(-EBADMSG, "cut short");
	return found;
}

static void start_decompressing(struct urs_perf_reader *reader,
				const struct perf_event_header *record)
{
	struct urs_cursor body = urs_perf_body(record);
	u64 size = record->type == URS_PERF_COMPRESSED2 ?
			   urs_cursor_u64(&body) :
			   urs_cursor_left(&body);

	if (!reader->decompressor)
		reader->decompressor = urs_need(ZSTD_createDStream());
	reader->compressed =
		(ZSTD_inBuffer){ body.at,
				 urs_min(size, urs_cursor_left(&body)) };
	reader->compressed_at = reader->file->position - record->size;
}

/* Two kinds of record are followed by more bytes than their size says. */
static int skip_payload(struct urs_perf_reader *reader,
			const struct perf_event_header *record)
{
	struct urs_cursor body = urs_perf_body(record);
	u64 size = record->type == URS_PERF_AUXTRACE ? urs_cursor_u64(&body) :
						       urs_cursor_u32(&body);

	if (size > PAYLOAD_MAX)
		return urs_fail(-EBADMSG, "damaged");
	if (!urs_stream_skip(reader->file, size))
		return reader->file->error ?: urs_fail(-EBADMSG, "cut short");
	return 0;
}

/* Returns -EBADMSG if the file is damaged or cut short. */
static int read_next(struct urs_perf_reader *reader,
		     const struct perf_event_header **record)
{
	for (;;) {
		int result = 0;

		if (reader->decompressor)
			result = take(reader, &reader->decompressed, record);
		if (result)
			return result;
		result = take_from_file(reader, record);
		if (result <= 0)
			return result;
		switch ((*record)->type) {
		case URS_PERF_COMPRESSED:
		case URS_PERF_COMPRESSED2:
			start_decompressing(reader, *record);
			break;
		case URS_PERF_TRACING_DATA:
		case URS_PERF_AUXTRACE:
			return skip_payload(reader, *record) ?: 1;
		default:
			return 1;
		}
	}
}

int urs_perf_reader_next(struct urs_perf_reader *reader,
			 const struct perf_event_header **record)
{
	int result = read_next(reader, record);

	if (likely(result != -EBADMSG))
		return result;
	result = urs_stream_check(reader->file);
	if (!result && !reader->file->stopped)
		urs_warn("%s: %s at byte %llu; showing what comes before",
			 reader->file->name, urs_error_text(),
			 reader->file->position);
	return result;
}

struct urs_perf_position
urs_perf_reader_position(const struct urs_perf_reader *reader)
{
	bool decompressing = reader->compressed.pos < reader->compressed.size;

	return (struct urs_perf_position){
		decompressing ? reader->compressed_at : reader->file->position,
		reader->decompressed.position,
	};
}

u64 urs_perf_reader_held(const struct urs_perf_reader *reader,
			 struct urs_perf_position first)
{
	struct urs_perf_position last = urs_perf_reader_position(reader);

	return last.in_decompressed - first.in_decompressed +
	       (reader->file->mapping ? 0 : last.in_file - first.in_file);
}

void urs_perf_reader_release(struct urs_perf_reader *reader,
			     struct urs_perf_position position)
{
	size_t done = 0;

	while (done < reader->copies.count &&
	       reader->copies.items[done].end < position.in_file)
		free(reader->copies.items[done++].bytes);
	urs_vec_remove(&reader->copies, 0, done);
	urs_stream_release(reader->file, position.in_file);
	urs_stream_release(&reader->decompressed, position.in_decompressed);
}
