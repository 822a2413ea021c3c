/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SOURCE_RING_THREAD_H
#define URS_SOURCE_RING_THREAD_H

#include "source/tracking/sideband.h"

/*
 * A thread that only copies the kernel's rings into a queue in our memory.
 * Unwinding opens files, and a file system can take longer to answer than a
 * ring lasts. The queue is bounded: while it is full the rings fill, and the
 * kernel counts what they lose.
 */
struct urs_ring_thread;

/* What the rings held up to one moment. */
struct urs_ring_copy {
	struct urs_ring_copy *next;
	u64 time;
	URS_VEC(u8) bytes; /* the records of each ring in turn */
	URS_VEC(size_t) ends; /* of each partition in @bytes */
	struct urs_sideband_copy sideband;
	bool last;
	int error; /* only in the last copy */
	char *failure; /* the message of @error */
};

/* Ends the partition that the records since the last call belong to. */
static inline void urs_ring_copy_end_partition(struct urs_ring_copy *copy)
{
	*urs_vec_push(&copy->ends) = copy->bytes.count;
}

/* Waits for records, and fills the empty @copy. */
typedef void urs_ring_copier(void *context, struct urs_ring_copy *copy);

/* Calls @copier until a copy is the last. @limit is the queue's, in bytes. */
int urs_ring_thread_start(urs_ring_copier *copier, void *context, size_t limit,
			  struct urs_ring_thread **result);
/* Waits for a copy, which is valid until the next call. NULL after the last. */
struct urs_ring_copy *urs_ring_thread_next(struct urs_ring_thread *thread);
/* Discards copies up to the last, so the copier must be about to make that. */
void urs_ring_thread_free(struct urs_ring_thread *thread);

#endif
