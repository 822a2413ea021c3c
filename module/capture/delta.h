/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Encodes a stack window as its difference from an earlier one of the same
 * ring. user/source/device/stack_decoder.c decodes it.
 *
 * The reader holds the last window of each slot. The encoder holds only a
 * subset of that, in a fixed pool of pages, and sends whatever it lacks. Bytes
 * are compared, never assumed, so a key is only a hint at a good base.
 *
 * Every attempt at a window has a new stamp, and puts it on each page of the
 * pool that it touches. A page is a base only if it has its slot's stamp, and
 * a slot gets a stamp only on commit. So a record that is abandoned half way
 * leaves nothing behind that a later one could refer to.
 *
 * One caller at a time. Nothing here allocates, locks or sleeps.
 */
#ifndef URS_DELTA_H
#define URS_DELTA_H

#include "../output/ring.h"

#define URS_DELTA_PAGE 4096U

struct urs_delta_tag {
	u64 stamp;
	u64 page;
};

struct urs_delta_slot {
	u64 key;
	u64 stamp; /* 0 if never used */
	u64 start;
	u64 end;
	u64 origin; /* page N lies at index origin - N of the pool */
	u32 sequence;
};

struct urs_delta {
	u64 *pool;
	struct urs_delta_tag *tags;
	u32 page_count;
	u64 stamp;
	struct urs_delta_slot slots[UREGSAMPLE_MAX_SLOTS];
};

/* The memory to send. Both ends are multiples of 8. */
struct urs_extent {
	u64 start;
	u64 end;
	u64 key; /* the same for windows that are likely to be alike */
	u16 flags; /* UREGSAMPLE_WINDOW_* */
};

struct urs_encoder {
	struct urs_delta *delta;
	struct urs_room *output;
	struct urs_delta_slot *slot;
	u32 taken_slots; /* a bit for those of the record's windows so far */
	struct urs_delta_slot next; /* what commit makes of the slot */
	u64 base_stamp;
	u64 address; /* of the next byte */
	u64 run_end; /* the address after the last run */
	struct uregsample_window *header;
	struct uregsample_run *run;
};

/* The bytes that urs_delta_init() needs for a pool of @cache_size. */
size_t urs_delta_memory(u32 cache_size);

/* @cache_size is a power of two of at least a page, or 0 for no deltas. */
void urs_delta_init(struct urs_delta *delta, void *memory, u32 cache_size);

/*
 * Starts @window in @output. @sibling is the encoder of the record's previous
 * window, or NULL. This and urs_delta_add() return false if @output is full.
 */
bool urs_delta_begin(struct urs_encoder *encoder, struct urs_delta *delta,
		     const struct urs_extent *window,
		     const struct urs_encoder *sibling,
		     struct urs_room *output);

/* How many bytes the next urs_delta_add() takes; 0 when the window is done. */
static inline u32 urs_delta_step(const struct urs_encoder *encoder)
{
	return min_t(u64, encoder->next.end - encoder->address,
		     URS_DELTA_PAGE - encoder->address % URS_DELTA_PAGE);
}

/* Takes the bytes at encoder->address, which may be changing; NULL if absent. */
bool urs_delta_add(struct urs_encoder *encoder, const void *bytes);

/* Call this if, and only if, the record reaches the ring. */
static inline void urs_delta_commit(const struct urs_encoder *encoder)
{
	*encoder->slot = encoder->next;
}

#endif /* URS_DELTA_H */
