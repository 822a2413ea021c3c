/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The sampled blocks that are still allocated, and a queue of those whose free
 * the reader has yet to learn. A block keeps its entry while it is in the queue,
 * so no free can be lost. One caller at a time; nothing here sleeps or allocates.
 */
#ifndef URS_BLOCKS_H
#define URS_BLOCKS_H

#include "../base/portable.h"

#define URS_BLOCK_FILTER_BITS 16

/* Addresses of one process: of its allocator's blocks, or of its mappings. */
struct urs_span {
	u32 process;
	bool is_mapping;
	u64 start;
	u64 end;
};

struct urs_block {
	union {
		struct rb_node node; /* while it is allocated */
		struct urs_block *next; /* in the queue, or among the unused */
	};
	u64 start;
	u64 size;
	u64 id;
	u64 time; /* of the allocation; in the queue, of the free */
	u32 process;
	bool is_mapping;
	u8 cause; /* in the queue: enum uregsample_free_cause */
};

struct urs_blocks {
	struct rb_root allocated;
	struct urs_block *unused;
	struct urs_block *queue;
	struct urs_block **queue_end;
	u64 last_id;
	u64 untracked; /* blocks, and rests of mappings, that found no entry */
	/* How many of the allocator's blocks have each hash of an address. */
	u32 filter[1 << URS_BLOCK_FILTER_BITS];
};

/* A free of all that lies in a span. */
struct urs_release {
	struct urs_span span;
	u64 last_id; /* newer blocks stay: their address has been reused */
	u64 time;
	enum uregsample_free_cause cause;
};

/* @blocks is zeroed. */
void urs_blocks_init(struct urs_blocks *blocks, struct urs_block *entries,
		     size_t count);

/* Returns the block's id, or 0 if it is not tracked. */
u64 urs_blocks_add(struct urs_blocks *blocks, const struct urs_span *span,
		   u64 time);

/*
 * Deals with the first block in the span, and moves the span's start past it.
 * Returns false if there is none. An allocator's block lies at its start alone.
 */
bool urs_blocks_release_next(struct urs_blocks *blocks,
			     struct urs_release *release);

/* Takes the oldest free off the queue, unless it came after @until. */
bool urs_blocks_take_free(struct urs_blocks *blocks, u64 until,
			  struct uregsample_free *record);

static inline u32 urs_blocks_hash(u64 address)
{
	return address * 0x9e3779b97f4a7c15ULL >> (64 - URS_BLOCK_FILTER_BITS);
}

/* False if no allocator's block starts at @address. Needs no lock. */
static inline bool urs_blocks_may_have(const struct urs_blocks *blocks,
				       u64 address)
{
	return READ_ONCE(blocks->filter[urs_blocks_hash(address)]);
}

#endif /* URS_BLOCKS_H */
