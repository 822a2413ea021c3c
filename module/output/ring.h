/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A ring of bytes with one writer and one reader, who may be hostile.
 *
 *	writer					reader
 *
 *	load_acquire(tail)	(A) <--.   .--> load_acquire(head)	(C)
 *	write the record		\ /	read the record
 *					 X
 *	store_release(head)	(B) ----' '---- store_release(tail)	(D)
 *
 * B and C: the reader sees a record only when it is whole.
 * D and A: the writer reuses bytes only when the reader is done with them.
 *
 * Where the writer writes follows from its private head alone. The tail only
 * decides whether it writes, so no value of it can do harm.
 */
#ifndef URS_RING_H
#define URS_RING_H

#include "../base/portable.h"

struct urs_ring {
	u8 *data; /* mapped twice in a row, so that no record wraps */
	u64 size; /* a power of two */
	u64 head;
	u64 *shared_head; /* the reader's copy, never read back by the writer */
	u64 *shared_tail;
};

/* The free part of a record. */
struct urs_room {
	u8 *next;
	u8 *end;
};

static inline void *urs_ring_at(const struct urs_ring *ring, u64 position)
{
	return ring->data + (position & (ring->size - 1));
}

/* How many bytes may be written at the head, or -1 if the tail is invalid. */
static inline s64 urs_ring_room(const struct urs_ring *ring)
{
	u64 used = ring->head - smp_load_acquire(ring->shared_tail); /* A */

	return used > ring->size ? -1 : (s64)(ring->size - used);
}

static inline void urs_ring_commit(struct urs_ring *ring, u64 size)
{
	ring->head += size;
	smp_store_release(ring->shared_head, ring->head); /* B */
}

/* The reader's side, for read() and poll(). */

static inline u64 urs_ring_head(const struct urs_ring *ring)
{
	return smp_load_acquire(ring->shared_head); /* C */
}

static inline u64 urs_ring_tail(const struct urs_ring *ring)
{
	return READ_ONCE(*ring->shared_tail);
}

static inline void urs_ring_consume(struct urs_ring *ring, u64 size)
{
	u64 tail = urs_ring_tail(ring) + size;

	smp_store_release(ring->shared_tail, tail); /* D */
}

#endif /* URS_RING_H */
