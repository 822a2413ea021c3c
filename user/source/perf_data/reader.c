// SPDX-License-Identifier: GPL-2.0
#include "source/perf_data/reader.h"

/* The most of the tracing data, or of a hardware trace, in one piece. */
#define PAYLOAD_MAX (256 * MIB)
#define RECORDS_AHEAD 3

static ssize_t decompress(void *context, void *buffer, size_t size)
{
	struct urs_perf_reader *reader = context;
	ZSTD_outBuffer out = { buffer, size };

	do {
		if (ZSTD_isError(ZSTD_decompressStream(
			    reader->decompressor, &out, &reader->packed))) {
			reader->fault = "its compressed data is damaged";
			return 0;
		}
	} while (!out.pos && reader->packed.pos < reader->packed.size);
	return (ssize_t)out.pos;
}

void urs_perf_reader_init(struct urs_perf_reader *reader,
			  struct urs_stream *file,
			  const struct urs_perf_header *header)
{
	*reader = (struct urs_perf_reader){ .file = file, .header = header };
	urs_stream_open_filter(&reader->unpacked, decompress, reader);
}

void urs_perf_reader_free(struct urs_perf_reader *reader)
{
	urs_stream_close(&reader->unpacked);
	ZSTD_freeDStream(reader->decompressor);
	urs_vec_for_each(copy, &reader->copies)
		free(copy->bytes);
	urs_vec_free(&reader->copies);
}

/* perf 6.1 does not pad its compressed records, which shifts all after. */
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

static const struct perf_event_header *take(struct urs_perf_reader *reader,
					    struct urs_stream *stream)
{
	const void *bytes =
		urs_stream_peek(stream, sizeof(struct perf_event_header));
	struct perf_event_header header;

	if (!bytes)
		return NULL;
	memcpy(&header, bytes, sizeof(header));
	if (header.size < sizeof(header) || !header.type) {
		reader->fault = "damaged";
		return NULL;
	}
	bytes = urs_stream_peek(stream, header.size);
	if (!bytes)
		return NULL;
	stream->position += header.size;
	/* Samples mostly have one size, so the next ones' places are known. */
	if (urs_stream_available(stream) > (u64)RECORDS_AHEAD * header.size)
		for (int i = 2; i <= RECORDS_AHEAD; i++)
			__builtin_prefetch((const char *)bytes +
					   (size_t)i * header.size);
	return aligned(reader, bytes, header.size);
}

static const struct perf_event_header *
take_from_file(struct urs_perf_reader *reader)
{
	const struct perf_event_header *record;
	u64 end = reader->header->data_end;

	if (reader->file->position >= end)
		return NULL;
	record = take(reader, reader->file);
	if (!record && !reader->fault &&
	    (end != UINT64_MAX || reader->header->unfinished ||
	     urs_stream_available(reader->file)))
		reader->fault = "cut short";
	return record;
}

static void start_unpacking(struct urs_perf_reader *reader,
			    const struct perf_event_header *record)
{
	struct urs_cursor body =
		urs_cursor_over(record + 1, record->size - sizeof(*record));
	u64 size = record->type == URS_PERF_COMPRESSED2 ?
			   urs_cursor_u64(&body) :
			   urs_cursor_left(&body);

	if (!reader->decompressor)
		reader->decompressor = urs_need(ZSTD_createDStream());
	reader->packed =
		(ZSTD_inBuffer){ body.at,
				 urs_min(size, urs_cursor_left(&body)) };
	reader->packed_at = reader->file->position - record->size;
}

/* Two kinds of record are followed by more bytes than their size says. */
static void skip_payload(struct urs_perf_reader *reader,
			 const struct perf_event_header *record)
{
	struct urs_cursor body =
		urs_cursor_over(record + 1, record->size - sizeof(*record));
	u64 size = record->type == URS_PERF_AUXTRACE ? urs_cursor_u64(&body) :
						       urs_cursor_u32(&body);

	if (size > PAYLOAD_MAX)
		reader->fault = "damaged";
	else if (!urs_stream_skip(reader->file, size))
		reader->fault = "cut short";
}

const struct perf_event_header *
urs_perf_reader_next(struct urs_perf_reader *reader)
{
	while (!reader->fault) {
		const struct perf_event_header *record =
			reader->decompressor ? take(reader, &reader->unpacked) :
					       NULL;

		if (record || reader->fault)
			return record;
		record = take_from_file(reader);
		if (!record)
			break;
		if (record->type == URS_PERF_COMPRESSED ||
		    record->type == URS_PERF_COMPRESSED2)
			start_unpacking(reader, record);
		else if (record->type == URS_PERF_TRACING_DATA ||
			 record->type == URS_PERF_AUXTRACE)
			skip_payload(reader, record);
		else
			return record;
	}
	return NULL;
}

struct urs_perf_place
urs_perf_reader_place(const struct urs_perf_reader *reader)
{
	bool unpacking = reader->packed.pos < reader->packed.size;

	return (struct urs_perf_place){
		unpacking ? reader->packed_at : reader->file->position,
		reader->unpacked.position,
	};
}

void urs_perf_reader_release(struct urs_perf_reader *reader,
			     struct urs_perf_place place)
{
	size_t done = 0;

	while (done < reader->copies.count &&
	       reader->copies.items[done].end < place.in_file)
		free(reader->copies.items[done++].bytes);
	urs_vec_remove(&reader->copies, 0, done);
	urs_stream_release(reader->file, place.in_file);
	urs_stream_release(&reader->unpacked, place.in_unpacked);
}
