// SPDX-License-Identifier: GPL-2.0
/*
 * The target may be changing its memory, so each word is read once. A value from
 * there is only ever a target's address, a key, or a size that is checked first.
 */
#include "interpreter.h"

#define WORD sizeof(u64)
/* This bounds the time with interrupts off, when a target forges its frames. */
#define PAGE_STEPS 64
#define BYTES_PER_STEP 16

/* In page_addresses[]: the page is absent, or has some of the arguments. */
#define NEEDS_CHECK 1ULL

/* The mask holds under speculation too. */
#define V(field) (run->v[op->field % UREGSAMPLE_STACK_VARIABLES])

static __always_inline u8 *hint_for(struct urs_run *run, u64 address)
{
	return &run->slot_hints[address / URS_RUN_PAGE %
				ARRAY_SIZE(run->slot_hints)];
}

static bool overlaps_arguments(const struct urs_run *run, u64 address, u64 size)
{
	return address < run->arguments_end &&
	       address + size > run->arguments_start;
}

static noinline const void *find_and_map(struct urs_run *run, u64 address,
					 u64 size)
{
	u64 page = address - address % URS_RUN_PAGE;
	u8 *slot = hint_for(run, address);

	if (run->steps <= 0 || overlaps_arguments(run, address, size))
		return NULL;
	if (run->page_addresses[*slot] != page + NEEDS_CHECK) {
		*slot = run->next_slot++ % URS_RUN_PAGES;
		run->steps -= PAGE_STEPS;
		run->pages[*slot] = run->ops->map(run, *slot, page);
		run->page_addresses[*slot] = page;
		if (!run->pages[*slot] ||
		    overlaps_arguments(run, page, URS_RUN_PAGE))
			run->page_addresses[*slot] += NEEDS_CHECK;
	}
	return run->pages[*slot] ? run->pages[*slot] + (address - page) : NULL;
}

/* Maps [@address, @address + @size), which is untagged and within one page. */
static __always_inline const void *map(struct urs_run *run, u64 address,
				       u64 size)
{
	unsigned int slot = *hint_for(run, address);
	u64 offset = address % URS_RUN_PAGE;

	if (likely(run->page_addresses[slot] == address - offset))
		return run->pages[slot] + offset;
	return find_and_map(run, address, size);
}

static __always_inline bool load(struct urs_run *run, u64 address,
				 unsigned int size, u64 *result)
{
	const u64 *word;
	u64 value;

	if (unlikely(address & (size - 1)))
		return false;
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
	/* Unmixed, a change in *@hash could cancel one in the first word. */
	u64 sum = hash ? urs_hash_word(*hash, 0) : 0;

	if (unlikely(address % WORD || run->steps <= 0))
		return false;
	run->steps -= size / BYTES_PER_STEP;
	address = untagged_addr(address);
	while (size) {
		s64 left =
			min_t(u64, size, URS_RUN_PAGE - address % URS_RUN_PAGE);
		const u64 *next = map(run, address, left);

		if (unlikely(!next))
			return false;
		address += left;
		size -= left;
		for (; left > 0; left -= WORD, next++) {
			u64 word = READ_ONCE(*next);

			if (left < (s64)WORD)
				word &= ~(~0ULL << 8 * left);
			if (hash)
				sum = urs_hash_word(sum, word);
			else
				*copy++ = word;
		}
	}
	if (hash)
		*hash = sum;
	return true;
}

/* Whether @count more words fit. If not, that spoils the name or fills the walk. */
static __always_inline bool has_room(struct urs_run *run, u64 count)
{
	struct urs_walk_writer *writer = run->writer;

	/* Only a recipe may put out words, and it has a writer. */
	/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference) */
	if (likely(count <= (u64)(writer->room.end - writer->room.next)))
		return true;
	if (writer->open_name)
		writer->name_overflows = true;
	else
		run->is_full = true;
	return false;
}

static noinline bool copy(struct urs_run *run, u64 address, u64 size)
{
	struct urs_word_room *room = &run->writer->room;
	u64 count = (size + WORD - 1) / WORD;

	if (size > UREGSAMPLE_MAX_NAME_SIZE || !has_room(run, count) ||
	    !read_words(run, address, size, room->next, NULL))
		return false;
	room->next += count;
	return true;
}

/* Returns whether the operation has succeeded. @loads counts down. */
static __always_inline bool
execute(struct urs_run *run, const struct uregsample_stack_op *op, s32 *loads)
{
	u64 offset = op->offset;

	/* The most frequent one first: retpolines rule out a jump table. */
	if (op->code == UREGSAMPLE_OP_LOAD)
		return --*loads >= 0 &&
		       load(run, V(a) + offset, op->size ?: WORD, &V(x));
	switch (op->code) {
	case UREGSAMPLE_OP_ADD:
		V(x) = V(a) + offset;
		return true;
	case UREGSAMPLE_OP_BELOW:
		return V(a) < V(b);
	case UREGSAMPLE_OP_EQUAL:
		return V(a) == V(b);
	case UREGSAMPLE_OP_MULTIPLY_ADD:
		V(x) = V(a) + V(b) * offset;
		return true;
	case UREGSAMPLE_OP_AND:
		V(x) = V(a) & offset;
		return true;
	case UREGSAMPLE_OP_HASH:
		return V(b) <= UREGSAMPLE_MAX_NAME_SIZE &&
		       read_words(run, V(a) + offset, V(b), NULL, &V(x));
	case UREGSAMPLE_OP_EMIT:
		if (unlikely(!has_room(run, 1)))
			return !run->is_full;
		*run->writer->room.next++ = V(a) + offset;
		return true;
	case UREGSAMPLE_OP_COPY:
		return copy(run, V(a) + offset, V(b));
	case UREGSAMPLE_OP_NAME:
		/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): as above */
		if (unlikely(run->writer->open_name))
			urs_walk_end_name(run->writer, false);
		return has_room(run, 1) &&
		       urs_walk_begin_name(run->writer, V(a), &run->steps);
	case UREGSAMPLE_OP_END_NAME:
		urs_walk_end_name(run->writer, offset);
		return true;
	default:
		return run->ops->execute(run, op, &V(x), V(a), V(b));
	}
}

/*
 * Only a failure can jump, so the steps of operations are counted there. Those
 * that cost more fail once no steps are left.
 */
enum uregsample_walk_end urs_run_program(struct urs_run *run,
					 const struct uregsample_stack_op *ops,
					 unsigned int count, u32 steps)
{
	const struct uregsample_stack_op *op = ops, *uncounted = ops;
	s32 loads = run->writer ? 2 * UREGSAMPLE_MAX_STEPS :
				  UREGSAMPLE_MAX_STACK_LOADS;

	run->steps = min_t(u32, steps, UREGSAMPLE_MAX_STEPS);
	run->is_full = false;
	memset(run->v, 0, sizeof(run->v));
	urs_run_forget_pages(run);
	while (op < ops + count) {
		if (execute(run, op, &loads)) {
			op++;
			continue;
		}
		run->steps -= op + 1 - uncounted;
		if (unlikely(run->is_full))
			return UREGSAMPLE_WALK_FULL;
		if (unlikely(run->steps <= 0))
			return UREGSAMPLE_WALK_STEPS;
		op = ops + array_index_nospec((unsigned int)op->on_failure,
					      count + 1);
		uncounted = op;
	}
	return UREGSAMPLE_WALK_DONE;
}
