/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_PROFILE_FILE_LAYOUT_H
#define URS_PROFILE_FILE_LAYOUT_H

#include <zlib.h>

#include "base/types.h"

/* The framing of a profile file: see Documentation/internals/profile-format.md. */

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
	       "profile files are little-endian");

#define URS_PROFILE_MAGIC "\x89URS\r\n\x1a\n"
#define URS_PROFILE_VERSION 1

/* Of a chunk, both as stored and unpacked. */
#define URS_CHUNK_MAX (8 * MIB)
#define URS_STRING_MAX MIB
#define URS_WINDOW_LOG_MAX 23

struct urs_file_header {
	char magic[8];
	u32 version;
	u32 check; /* of the fields before */
};

enum urs_chunk_type {
	URS_CHUNK_DATA = 1,
	URS_CHUNK_END = 2,
};

struct urs_chunk_header {
	u32 type;
	u32 index;
	u32 size;
	u32 unpacked_size;
	u32 payload_check;
	u32 check; /* of the fields before */
};

/* The payload of the last chunk: ns since the epoch, or zeroes. */
struct urs_chunk_end {
	u64 start;
	u64 end;
};

static inline u32 urs_checksum(const void *bytes, size_t size)
{
	return crc32_z(0, bytes, size);
}

#define urs_header_checksum(header) \
	urs_checksum(header, offsetof(typeof(*(header)), check))

#endif
