// SPDX-License-Identifier: GPL-2.0
/*
 * The target may be changing its memory, so each word is read once. A value from
 * there is only ever a target's address, a key, or a size that is checked first.
 */
#include "interpreter.h"

#define WORD sizeof(u64)
#define PAGE_STEPS 16
#define BYTES_PER_STEP 16

/* Maps [@address, @address + @size), which is untagged and within one page. */
static __always_inline const void *map(struct urs_run *run, u64 address,
				       u64 size)
{
	u8 *hint = &run->slot_hints[address / URS_RUN_PAGE %
				    ARRAY_SIZE(run->slot_hints)];
	unsigned int slot = *hint;
	u64 offset = address % URS_RUN_PAGE;

	if (unlikely(address < run->arguments_end &&
		     address + size > run->arguments_start))
		return NULL;
	if (unlikely(run->page_addresses[slot] != address - offset)) {
		slot = run->next_slot++ % URS_RUN_PAGES;
		*hint = slot;
		run->steps -= PAGE_STEPS;
		run->page_addresses[slot] = address - offset;
		run->pages[slot] = run->ops->map(run, slot, address - offset);
	}
	return likely(run->pages[slot]) ? run->pages[slot] + offset : NULL;
}

static __always_inline bool load(struct urs_run *run, u64 address,
				 unsigned int size, u64 *result)
{
	const u64 *word;
	u64 value;

	if (unlikely(address & (size - 1) || !run->loads))
		return false;
	run->loads--;
	address = untagged_addr(address);
	word = map(run, address - address % WORD, WORD);
	if (unlikely(!word))
		return false;
	value = READ_ONCE(*word) >> 8 * (address % WORD);
	*result = value & (~0ULL >> (64 - 8 * size));
	return true;
}

/* Reads @size bytes, padded to whole words, into *@hash, or else into @copy. */
static __always_inline bool read_words(struct urs_run *run, u64 address,
				       u64 size, u64 *copy, u64 *hash)
{
	u64 sum = hash ? *hash : 0;
	const u64 *next = NULL;

	if (unlikely(address % WORD))
		return false;
	run->steps -= size / BYTES_PER_STEP;
	for (address = untagged_addr(address); size; address += WORD) {
		u64 word;

		if (!next || !(address % URS_RUN_PAGE)) {
			next = map(
				run, address,
				min_t(u64, size,
				      URS_RUN_PAGE - address % URS_RUN_PAGE));
			if (unlikely(!next))
				return false;
		}
		word = READ_ONCE(*next);
		next++;
		if (size < WORD)
			word &= ~(~0ULL << 8 * size);
		size -= min_t(u64, size, WORD);
		if (hash)
			sum = urs_hash_word(sum, word);
		else
			*copy++ = word;
	}
	if (hash)
		*hash = sum;
	return true;
}

/* Whether @count more words fit. If not, that spoils the name or ends the run. */
static __always_inline bool has_room(struct urs_walk_writer *writer, u64 count,
				     bool *is_full)
{
	if (likely(count <= (u64)(writer->room.end - writer->room.next)))
		return true;
	if (writer->open_name)
		writer->name_overflows = true;
	else
		*is_full = true;
	return false;
}

static __always_inline bool copy(struct urs_run *run, u64 address, u64 size,
				 bool *is_full)
{
	struct urs_word_room *room = &run->writer->room;
	u64 count = (size + WORD - 1) / WORD;

	if (size > UREGSAMPLE_MAX_NAME_SIZE ||
	    !has_room(run->writer, count, is_full) ||
	    !read_words(run, address, size, room->next, NULL))
		return false;
	room->next += count;
	return true;
}

/* Returns whether the operation has succeeded. */
static __always_inline bool execute(struct urs_run *run,
				    const struct uregsample_stack_op *op,
				    bool *is_full)
{
	/* The masks hold under speculation too. a may be a register's number. */
	u64 *x = &run->v[op->x % UREGSAMPLE_STACK_VARIABLES];
	u64 a = run->v[op->a % UREGSAMPLE_STACK_VARIABLES];
	u64 b = run->v[op->b % UREGSAMPLE_STACK_VARIABLES];
	struct urs_walk_writer *writer = run->writer;
	u64 offset = op->offset;

	switch (op->code) {
	case UREGSAMPLE_OP_LOAD:
		return load(run, a + offset, op->size ?: WORD, x);
	case UREGSAMPLE_OP_ADD:
		*x = a + offset;
		return true;
	case UREGSAMPLE_OP_BELOW:
		return a < b;
	case UREGSAMPLE_OP_EQUAL:
		return a == b;
	case UREGSAMPLE_OP_MULTIPLY_ADD:
		*x = a + b * offset;
		return true;
	case UREGSAMPLE_OP_AND:
		*x = a & offset;
		return true;
	case UREGSAMPLE_OP_HASH:
		return b <= UREGSAMPLE_MAX_NAME_SIZE &&
		       read_words(run, a + offset, b, NULL, x);
	case UREGSAMPLE_OP_EMIT:
		if (has_room(writer, 1, is_full))
			*writer->room.next++ = a + offset;
		return true;
	case UREGSAMPLE_OP_COPY:
		return copy(run, a + offset, b, is_full);
	case UREGSAMPLE_OP_NAME:
		if (unlikely(writer->open_name))
			urs_walk_end_name(writer, false);
		return has_room(writer, 1, is_full) &&
		       urs_walk_begin_name(writer, a, &run->steps);
	case UREGSAMPLE_OP_END_NAME:
		urs_walk_end_name(writer, offset);
		return true;
	default:
		return run->ops->execute(run, op, x, a, b);
	}
}

enum uregsample_walk_end urs_run_program(struct urs_run *run,
					 const struct uregsample_stack_op *ops,
					 unsigned int count, u32 steps)
{
	unsigned int next = 0;
	bool is_full = false;

	run->steps = min_t(u32, steps, UREGSAMPLE_MAX_STEPS);
	run->loads = run->writer ? UREGSAMPLE_MAX_STEPS :
				   UREGSAMPLE_MAX_STACK_LOADS;
	memset(run->v, 0, sizeof(run->v));
	urs_run_forget_pages(run);
	while (next < count) {
		const struct uregsample_stack_op *op =
			&ops[array_index_nospec(next, count)];

		if (unlikely(run->steps-- <= 0))
			return UREGSAMPLE_WALK_STEPS;
		next = execute(run, op, &is_full) ? next + 1 : op->on_failure;
		if (unlikely(is_full))
			return UREGSAMPLE_WALK_FULL;
	}
	return UREGSAMPLE_WALK_DONE;
}
