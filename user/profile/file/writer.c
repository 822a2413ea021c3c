// SPDX-License-Identifier: GPL-2.0
#include "profile/file/writer.h"

#include <errno.h>
#include <zstd.h>

#include "base/error.h"
#include "base/file.h"
#include "profile/file/layout.h"
#include "profile/file/section.h"

#define COMPRESSION_LEVEL 3
/* Small enough that one more section keeps a chunk under URS_CHUNK_MAX. */
#define CHUNK_TARGET MIB

struct urs_writer {
	int fd;
	char *name;
	/* Stays set: nothing can follow a chunk that was half written. */
	int error;
	u32 nr_chunks;
	/* One stream for all chunks, so that small chunks compress well too. */
	ZSTD_CCtx *compressor;
	size_t stored[URS_KIND_COUNT];
	struct urs_byte_buffer sections;
};

static int write_bytes(struct urs_writer *writer, const void *bytes,
		       size_t size)
{
	if (!writer->error)
		writer->error = urs_write_all(writer->fd, bytes, size);
	if (!writer->error)
		return 0;
	errno = -writer->error;
	return urs_fail_errno("%s: cannot write", writer->name);
}

static int write_chunk(struct urs_writer *writer, enum urs_chunk_type type,
		       const void *payload, size_t size, size_t unpacked_size)
{
	struct urs_chunk_header header = {
		.type = type,
		.index = writer->nr_chunks++,
		.size = size,
		.unpacked_size = unpacked_size,
		.payload_check = urs_checksum(payload, size),
	};

	header.check = urs_header_checksum(&header);
	if (write_bytes(writer, &header, sizeof(header)))
		return writer->error;
	return write_bytes(writer, payload, size);
}

static int write_sections(struct urs_writer *writer)
{
	struct ZSTD_inBuffer_s in = { writer->sections.list.items,
				      writer->sections.list.count };
	size_t room = ZSTD_compressBound(in.size), left;
	urs_autofree void *compressed = urs_realloc(NULL, room, 1);
	struct ZSTD_outBuffer_s out = { compressed, room };

	if (!in.size)
		return 0;
	writer->sections.list.count = 0;
	left = ZSTD_compressStream2(writer->compressor, &out, &in,
				    ZSTD_e_flush);
	if (left) {
		writer->error = -EIO;
		return urs_fail(-EIO, "%s: cannot compress: %s", writer->name,
				ZSTD_getErrorName(left));
	}
	return write_chunk(writer, URS_CHUNK_DATA, compressed, out.pos,
			   in.size);
}

static int store_kind(struct urs_writer *writer,
		      const struct urs_profile *profile, enum urs_kind kind)
{
	const struct urs_schema *schema = &urs_schemas[kind];
	size_t count = urs_section_records(profile, kind), at = 0;
	int error = 0;

	/* Tables stay in memory, so skip what is stored, and the empty record 0. */
	if (kind <= URS_KIND_LAST_TABLE)
		at = urs_max(writer->stored[kind], 1);
	writer->stored[kind] =
		count + (kind == URS_KIND_SAMPLE ? writer->stored[kind] : 0);
	if (writer->stored[kind] > schema->limit) {
		writer->error = -EFBIG;
		return urs_fail(-EFBIG, "%s: a profile holds at most %u %s",
				writer->name, schema->limit - 1, schema->name);
	}
	while (!error && at < count) {
		at = urs_section_encode(profile, kind, at, &writer->sections);
		if (writer->sections.list.count >= CHUNK_TARGET)
			error = write_sections(writer);
	}
	return error;
}

int urs_writer_new(int fd, const char *name, struct urs_writer **writer)
{
	struct urs_file_header header = { .version = URS_PROFILE_VERSION };
	struct urs_writer *made = urs_new(struct urs_writer);
	int error;

	made->fd = fd;
	made->name = urs_strdup(name);
	made->compressor = urs_need(ZSTD_createCCtx());
	ZSTD_CCtx_setParameter(made->compressor, ZSTD_c_compressionLevel,
			       COMPRESSION_LEVEL);
	memcpy(header.magic, URS_PROFILE_MAGIC, sizeof(header.magic));
	header.check = urs_header_checksum(&header);
	error = write_bytes(made, &header, sizeof(header));
	if (error)
		urs_writer_free(made);
	else
		*writer = made;
	return error;
}

int urs_writer_flush(struct urs_writer *writer, struct urs_profile *profile)
{
	int error = 0;

	/* In this order, each record follows those that it refers to. */
	for (int kind = URS_KIND_STRING; !error && kind < URS_KIND_COUNT;
	     kind++)
		error = store_kind(writer, profile, kind);
	profile->samples.count = 0;
	return error ?: write_sections(writer);
}

int urs_writer_finish(struct urs_writer *writer, struct urs_profile *profile)
{
	int error = urs_writer_flush(writer, profile);
	struct urs_chunk_end span = {};

	if (error)
		return error;
	if (profile->wall_offset) {
		span.start = profile->start_time + profile->wall_offset;
		span.end = profile->end_time + profile->wall_offset;
	}
	return write_chunk(writer, URS_CHUNK_END, &span, sizeof(span),
			   sizeof(span));
}

void urs_writer_free(struct urs_writer *writer)
{
	if (!writer)
		return;
	ZSTD_freeCCtx(writer->compressor);
	urs_vec_free(&writer->sections.list);
	free(writer->name);
	free(writer);
}
