// SPDX-License-Identifier: GPL-2.0
/*
 * A hash table with one word for each block of a stack, so it needs no lock. A
 * new entry replaces an old one. No entry is ever wrong enough to do harm: it
 * only makes a window smaller.
 */
#include <linux/bitfield.h>
#include <linux/jhash.h>
#include <linux/mm.h>
#include <linux/slab.h>

#include "base/user_memory.h"
#include "capture/known_tops.h"
#include "capture/stack_top.h"

#define ENTRIES 8192
#define BLOCK SZ_4K
/* Two distances from the block's start, in words. */
#define ENTRY_TOP GENMASK_ULL(15, 0)
#define ENTRY_MARK GENMASK_ULL(31, 16)
/* Of the process, the block and the mark's value. */
#define ENTRY_HASH GENMASK_ULL(63, 32)

struct urs_known_tops {
	u64 entries[ENTRIES];
};

static u32 hash_block(u32 pid, u64 block)
{
	return jhash_3words(pid, lower_32_bits(block), upper_32_bits(block), 0);
}

static u32 hash_mark(u32 block_hash, u64 mark)
{
	return jhash_2words(lower_32_bits(mark), upper_32_bits(mark),
			    block_hash);
}

int urs_known_tops_create(struct urs_known_tops **tops)
{
	*tops = kvzalloc(sizeof(**tops), GFP_KERNEL);
	return *tops ? 0 : -ENOMEM;
}

static bool is_valid(const struct uregsample_stack_top *stack)
{
	return IS_ALIGNED(stack->top | stack->mark_address, sizeof(u64)) &&
	       stack->top <= TASK_SIZE_MAX &&
	       stack->sp <= stack->mark_address &&
	       stack->mark_address < stack->top &&
	       stack->top - stack->sp <= URS_UNKNOWN_TOP_SIZE;
}

int urs_known_tops_set(struct urs_known_tops *tops,
		       const struct uregsample_stack_top *stack)
{
	u64 block = round_down(stack->sp, BLOCK);

	if (!stack->top) {
		WRITE_ONCE(
			tops->entries[hash_block(stack->pid, block) % ENTRIES],
			0);
		return 0;
	}
	if (!is_valid(stack))
		return -EINVAL;
	for (; block <= stack->mark_address; block += BLOCK) {
		u32 hash = hash_block(stack->pid, block);
		u64 top = (stack->top - block) / sizeof(u64);
		u64 mark = (stack->mark_address - block) / sizeof(u64);

		WRITE_ONCE(tops->entries[hash % ENTRIES],
			   FIELD_PREP(ENTRY_TOP, top) |
				   FIELD_PREP(ENTRY_MARK, mark) |
				   FIELD_PREP(ENTRY_HASH,
					      hash_mark(hash, stack->mark)));
	}
	return 0;
}

unsigned long urs_known_tops_find(const struct urs_known_tops *tops, u32 pid,
				  unsigned long sp)
{
	unsigned long block = round_down(sp, BLOCK);
	u32 hash = hash_block(pid, block);
	u64 entry = READ_ONCE(tops->entries[hash % ENTRIES]);
	unsigned long address =
		block + FIELD_GET(ENTRY_MARK, entry) * sizeof(u64);
	u64 mark;

	if (!entry || address < sp ||
	    !urs_user_read(address, &mark, sizeof(mark)) ||
	    hash_mark(hash, mark) != FIELD_GET(ENTRY_HASH, entry))
		return 0;
	return block + FIELD_GET(ENTRY_TOP, entry) * sizeof(u64);
}
