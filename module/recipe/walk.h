/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Gathers a recipe's output for one sample, and knows which names the reader of
 * one ring has. user/source/device/walk_decoder.c is the other side.
 *
 * A name counts as sent only on commit. So after a record that is abandoned, or
 * that had no room for the name, the next sample that needs it sends it.
 *
 * One caller at a time. Nothing here allocates, locks or sleeps.
 */
#ifndef URS_WALK_H
#define URS_WALK_H

#include "../base/portable.h"

struct urs_name_slot {
	u64 key;
	u64 owner;
	u64 stamp : 63; /* of the last walk that refers to it */
	u64 is_sent : 1;
};

/* The free words of the walk, or of the new names. */
struct urs_word_room {
	u64 *next;
	u64 *end;
};

struct urs_walk_writer {
	struct urs_word_room room; /* where output goes now */
	struct urs_word_room other; /* the names' room, or the walk's */
	u64 *first_name;
	u64 *first_word;
	u64 *limit;
	u64 owner;
	u64 stamp;
	struct uregsample_walk *output; /* once finished */

	/* Between NAME and END_NAME. */
	struct uregsample_name *open_name;
	u64 open_key;
	bool name_overflows;

	struct urs_name_slot slots[UREGSAMPLE_MAX_NAMES];
	u64 buffer[]; /* a header, the room for names, and that for the walk */
};

/* Each step can be undone, so values that differ in one word never collide. */
static inline u64 urs_hash_word(u64 hash, u64 word)
{
	hash = (hash ^ word) * 0x9e3779b97f4a7c15ULL;
	return hash ^ hash >> 29;
}

/* The bytes, all zero, that urs_walk_writer_init() needs. */
size_t urs_walk_writer_size(u32 stack_size);
void urs_walk_writer_init(struct urs_walk_writer *writer, u32 stack_size);

/* Keys mean the same in all walks with the same @owner. */
void urs_walk_begin(struct urs_walk_writer *writer, u64 owner);

/* NAME. The walk has room for a word. Each slot that it passes costs a step. */
bool urs_walk_begin_name(struct urs_walk_writer *writer, u64 key, s32 *steps);
void urs_walk_end_name(struct urs_walk_writer *writer, bool keep);

/* Returns the size of writer->output, which is at most about half stack_size. */
u32 urs_walk_finish(struct urs_walk_writer *writer,
		    enum uregsample_walk_end end);

/* Call this if, and only if, the output reaches the ring. */
void urs_walk_commit(struct urs_walk_writer *writer);

#endif /* URS_WALK_H */
