/* SPDX-License-Identifier: GPL-2.0 */
/* The module's own ring and encoder, and the decoder, joined in one process. */
#ifndef URS_TESTING_NATIVE_RING_H
#define URS_TESTING_NATIVE_RING_H

#include "../../../../../module/capture/delta.h"
#include "../../../../../module/output/ring.h"
#include "source/device/stack_decoder.h"

struct native_ring {
	struct urs_ring ring;
	struct urs_delta delta;
	void *delta_memory;
	struct urs_stack_decoder *decoder;
	u64 head;
	u64 tail;
};

struct native_window {
	struct urs_extent extent;
	const u8 *bytes; /* of extent.start */
	/* For each page from that of extent.start on, or NULL if all are there. */
	const bool *absent;
};

/* The record that carries them. */
struct native_record {
	u32 size;
	u32 window_count;
	u64 label;
};

struct native_ring *native_ring_new(u32 ring_size, u32 cache_size);
void native_ring_free(struct native_ring *ring);

/* Returns the bytes that the windows took, or 0 if the record is lost. */
size_t native_ring_write(struct native_ring *ring, u64 label,
			 const struct native_window *windows, u32 count);

/* Returns 1, 0 if the ring is empty, or the decoder's error. */
int native_ring_read(struct native_ring *ring, struct native_record *record,
		     struct urs_decoded_window *windows);

/* Empties the ring without decoding. */
void native_ring_discard(struct native_ring *ring);

#endif
