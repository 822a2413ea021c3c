// SPDX-License-Identifier: GPL-2.0
#include "format/export/gzip.h"

#include <zlib.h>

#include "base/alloc.h"

#define GZIP_WRAPPER 16
#define MEMORY_LEVEL 8
#define COMPRESSION_LEVEL 3

struct gzip {
	FILE *out;
	z_stream zlib;
};

/* Write errors stay in the outer stream. */
static void compress_bytes(struct gzip *gzip, const char *bytes, size_t size,
			   int flush)
{
	u8 block[32 * KIB];

	gzip->zlib.next_in = (u8 *)bytes;
	gzip->zlib.avail_in = size;
	do {
		gzip->zlib.next_out = block;
		gzip->zlib.avail_out = sizeof(block);
		deflate(&gzip->zlib, flush);
		fwrite(block, 1, sizeof(block) - gzip->zlib.avail_out,
		       gzip->out);
	} while (!gzip->zlib.avail_out);
	gzip->zlib.next_out = NULL;
}

static ssize_t write_gzip(void *context, const char *bytes, size_t size)
{
	compress_bytes(context, bytes, size, Z_NO_FLUSH);
	return (ssize_t)size;
}

static int close_gzip(void *context)
{
	struct gzip *gzip = context;

	compress_bytes(gzip, NULL, 0, Z_FINISH);
	deflateEnd(&gzip->zlib);
	free(gzip);
	return 0;
}

FILE *urs_gzip_open(FILE *out)
{
	const cookie_io_functions_t functions = { .write = write_gzip,
						  .close = close_gzip };
	struct gzip *gzip = urs_new(struct gzip);
	int result = deflateInit2(&gzip->zlib, COMPRESSION_LEVEL, Z_DEFLATED,
				  MAX_WBITS + GZIP_WRAPPER, MEMORY_LEVEL,
				  Z_DEFAULT_STRATEGY);

	gzip->out = out;
	return urs_need(result == Z_OK ? fopencookie(gzip, "w", functions) :
					 NULL);
}
