// SPDX-License-Identifier: GPL-2.0
#include "format/export/pprof_stream.h"

#include <zlib.h>

#include "base/table.h"
#include "base/text.h"

#define BLOCK_SIZE (32 * KIB)
#define GZIP_WRAPPER 16
#define MEMORY_LEVEL 8
#define COMPRESSION_LEVEL 3

struct urs_pprof_stream {
	FILE *out;
	z_stream gzip;
	struct urs_strings strings;
	URS_VEC(u8) pending;
};

struct urs_pprof_stream *urs_pprof_open(FILE *out)
{
	struct urs_pprof_stream *stream = urs_new(struct urs_pprof_stream);
	int result = deflateInit2(&stream->gzip, COMPRESSION_LEVEL, Z_DEFLATED,
				  MAX_WBITS + GZIP_WRAPPER, MEMORY_LEVEL,
				  Z_DEFAULT_STRATEGY);

	stream->out = out;
	urs_strings_init(&stream->strings);
	return urs_need(result == Z_OK ? stream : NULL);
}

static void compress_pending(struct urs_pprof_stream *stream, int flush)
{
	z_stream *gzip = &stream->gzip;
	u8 compressed[BLOCK_SIZE];

	gzip->next_in = stream->pending.items;
	gzip->avail_in = stream->pending.count;
	do {
		gzip->next_out = compressed;
		gzip->avail_out = sizeof(compressed);
		deflate(gzip, flush);
		fwrite(compressed, 1, sizeof(compressed) - gzip->avail_out,
		       stream->out);
	} while (!gzip->avail_out);
	gzip->next_out = NULL;
	stream->pending.count = 0;
}

void urs_pprof_put(struct urs_pprof_stream *stream, const Pprof__Profile *part)
{
	size_t size = pprof__profile__get_packed_size(part);

	pprof__profile__pack(part, urs_vec_extend(&stream->pending, size));
	if (stream->pending.count >= BLOCK_SIZE)
		compress_pending(stream, Z_NO_FLUSH);
}

u32 urs_pprof_string(struct urs_pprof_stream *stream, const char *text)
{
	urs_autofree char *clean = urs_text_printable(text);

	return urs_strings_intern(&stream->strings, clean);
}

void urs_pprof_close(struct urs_pprof_stream *stream)
{
	urs_vec_for_each(text, &stream->strings.all)
		urs_pprof_add(stream, strings, *text);
	compress_pending(stream, Z_FINISH);
	deflateEnd(&stream->gzip);
	urs_strings_free(&stream->strings);
	urs_vec_free(&stream->pending);
	free(stream);
}
