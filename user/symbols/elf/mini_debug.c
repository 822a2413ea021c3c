// SPDX-License-Identifier: GPL-2.0
#include "symbols/elf/mini_debug.h"

#include <lzma.h>

/* xz -9 allocates 65 MiB, but touches only as much as it outputs. */
#define DECODER_MEMORY_MAX (80 * MIB)
#define STEP (64 * KIB)

static struct urs_image *unpack(const Elf_Data *packed)
{
	lzma_stream stream = LZMA_STREAM_INIT;
	struct urs_image *image = NULL;
	URS_VEC(u8) bytes = {};
	lzma_ret result;

	result = lzma_stream_decoder(&stream, DECODER_MEMORY_MAX, 0);
	stream.next_in = packed->d_buf;
	stream.avail_in = packed->d_size;
	while (result == LZMA_OK && bytes.count < URS_MINI_DEBUG_MAX) {
		stream.next_out = urs_vec_extend(&bytes, STEP);
		stream.avail_out = STEP;
		result = lzma_code(&stream, LZMA_FINISH);
		bytes.count -= stream.avail_out;
	}
	lzma_end(&stream);
	if (result == LZMA_STREAM_END)
		urs_image_copy(bytes.items, bytes.count, &image);
	urs_vec_free(&bytes);
	return image;
}

struct urs_elf *urs_mini_debug_open(struct urs_elf *elf)
{
	const Elf_Data *packed = urs_elf_named_data(elf, ".gnu_debugdata");
	struct urs_elf *inner;

	if (!packed)
		return NULL;
	inner = urs_elf_adopt(unpack(packed));
	if (!inner)
		elf->damaged = true;
	else
		elf->inflated += inner->image->size;
	return inner;
}
