// SPDX-License-Identifier: GPL-2.0
/*
 * The input is a series of samples: a byte of window count, a byte of size in
 * words, and the windows. Every byte that comes out must be defined.
 */
#include <stdlib.h>
#include <string.h>

#include <uregsample.h>

#include "base/types.h"
#include "source/device/stack_decoder.h"

/* Each sample may ask for 16 MiB of zeroes, and the time for them. */
#define MAX_SAMPLES 16

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size);

static void check(const struct urs_decoded_window *window, const u8 *input,
		  size_t input_size)
{
	u64 end = 0;

	for (u32 i = 0; i < window->hole_count; i++) {
		const struct urs_decoded_hole *hole = &window->holes[i];

		if (!hole->size || (i && hole->offset <= end))
			abort();
		end = (u64)hole->offset + hole->size;
	}
	if (end > window->size)
		abort();
	/* The sanitizer fills new memory with a byte of its own. */
	for (u32 at = 0; at < window->size; at += 1 + window->size / 64) {
		if (window->bytes[at] &&
		    !memchr(input, window->bytes[at], input_size))
			abort();
	}
}

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size)
{
	struct urs_stack_decoder *decoder = urs_stack_decoder_new();
	size_t at = 0;

	for (int i = 0; i < MAX_SAMPLES && size - at >= 2; i++) {
		struct urs_decoded_window windows[UREGSAMPLE_MAX_WINDOWS];
		unsigned int count = bytes[at] % 4;
		size_t length = urs_min(bytes[at + 1] * 8ULL, size - at - 2);

		at += 2;
		if (!urs_stack_decode(decoder, bytes + at, length, count,
				      windows)) {
			while (count--)
				check(&windows[count], bytes, size);
		}
		at += length;
	}
	urs_stack_decoder_free(decoder);
	return 0;
}
