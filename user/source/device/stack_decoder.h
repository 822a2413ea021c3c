/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Rebuilds stack windows from the deltas that the module sends. One decoder
 * serves one ring, and must see all of that ring's windows in order.
 * The input is not trusted. It needs nothing of ours but the device's header,
 * so that the kselftests and other clients can take it as it is.
 */
#ifndef URS_SOURCE_DEVICE_STACK_DECODER_H
#define URS_SOURCE_DEVICE_STACK_DECODER_H

#include <stddef.h>
#include <stdint.h>

/* Memory that was absent, as an offset into its window. It reads as zero. */
struct urs_decoded_hole {
	uint32_t offset;
	uint32_t size;
};

/* The pointers are valid until the decoder is given the same slot again. */
struct urs_decoded_window {
	uint64_t start;
	uint32_t size;
	uint16_t flags; /* UREGSAMPLE_WINDOW_* */
	uint16_t slot;
	const uint8_t *bytes;
	const struct urs_decoded_hole *holes; /* ascending, never touching */
	uint32_t hole_count;
	uint32_t sequence;
	uint32_t kept_from; /* the rest is as in the slot's previous window */
};

struct urs_stack_decoder;

/*
 * Returns NULL without memory. A decoder grows to about 1.5 times the largest
 * window for each of UREGSAMPLE_MAX_SLOTS slots.
 */
struct urs_stack_decoder *urs_stack_decoder_new(void);
void urs_stack_decoder_free(struct urs_stack_decoder *decoder);

/*
 * Decodes the @count windows of one sample, which start at @data, of any
 * alignment, and lie within @size bytes. @windows has room for
 * UREGSAMPLE_MAX_WINDOWS.
 *
 * Returns 0, -EBADMSG for malformed input, -ENOENT if the base of a delta was
 * never seen, or -ENOMEM. An error costs this sample's stack and the deltas
 * that build on it; the decoder stays usable.
 */
int urs_stack_decode(struct urs_stack_decoder *decoder, const void *data,
		     size_t size, unsigned int count,
		     struct urs_decoded_window *windows);

#endif /* URS_SOURCE_DEVICE_STACK_DECODER_H */
