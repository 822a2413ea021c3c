// SPDX-License-Identifier: GPL-2.0
/*
 * The hot loop. It only ever adds a frame that a row would have given too: at
 * anything unusual it stops, and leaves the diagnosis to walk.c.
 */
#include "unwind/walk/walk.h"

/* Stands for a frame pointer that is not known. No stack is near it. */
#define UNKNOWN_FP 0x8badf00d8badf00dULL

#define FRAME_FIELDS offsetof(struct urs_frame, mapping)

struct loop {
	u64 ip;
	u64 sp;
	u64 fp;
	/* The mapping of @ip. */
	u32 mapping;
	u64 frame_fields; /* a frame's mapping, flags and kind, for one store */
	u64 code_start;
	u64 code_size;
	u64 key_base; /* a return address plus this is its key */
	/* A word can be read at @stack_start plus less than @stack_size. */
	u64 stack_start;
	u64 stack_size;
	const u8 *stack;
};

static __always_inline bool enter_mapping(const struct urs_walker *walker,
					  struct loop *loop, u32 index)
{
	const struct urs_mapping *mapping = &walker->space->mappings[index];
	struct urs_frame frame = { {}, index, URS_FRAME_RETURN, URS_FRAME_FILE };
	u64 key = urs_cache_key(walker->frame.arch, mapping);

	loop->mapping = index;
	memcpy(&loop->frame_fields, (u8 *)&frame + FRAME_FIELDS,
	       sizeof(loop->frame_fields));
	loop->code_start = mapping->start;
	loop->code_size = mapping->end - mapping->start;
	loop->key_base = key - mapping->start;
	return key;
}

static bool mapping_contains(const struct urs_space *space, u32 index,
			     u64 address)
{
	return index < space->count &&
	       address >= space->mappings[index].start &&
	       address < space->mappings[index].end;
}

static u32 find_mapping(struct urs_walker *walker, u64 address)
{
	u32 *hint = &walker->hints[(address >> 16) % URS_MAPPING_HINTS];

	if (mapping_contains(walker->space, *hint, address))
		return *hint;
	*hint = urs_space_search(walker->space, address);
	return mapping_contains(walker->space, *hint, address) ? *hint :
								 URS_NO_MAPPING;
}

static __always_inline bool is_readable(const struct loop *loop, u64 address)
{
	return address - loop->stack_start < loop->stack_size;
}

static __always_inline bool select_span(const struct urs_walker *walker,
					struct loop *loop, u64 address,
					int word_size)
{
	struct urs_span span;

	if (likely(is_readable(loop, address)))
		return true;
	if (urs_memory_span(walker->frame.state, address, word_size, &span))
		return false;
	loop->stack_start = span.start;
	loop->stack_size = span.size - word_size + 1;
	loop->stack = span.bytes;
	return true;
}

static __always_inline u64 read_word(const struct loop *loop, u64 address,
				     int word_size)
{
	u64 word = 0;

	memcpy(&word, loop->stack + (address - loop->stack_start), word_size);
	return word;
}

static __attribute__((noinline)) union urs_step
add_step(struct urs_walker *walker, u32 mapping, u64 ip, u64 key)
{
	struct urs_code_address code = {
		.arch = walker->frame.arch,
		.mapping = &walker->space->mappings[mapping],
		.ip = ip,
		.is_return = !(key & URS_KEY_INTERRUPTED),
	};

	return urs_cache_add_step(&walker->cache, &code, key);
}

/*
 * Outer frames stay where they are from one sample to the next. Finding their
 * steps by stack pointer lets the CPU speculate past the load of each return
 * address, which then only confirms the step.
 */
static __always_inline union urs_step
find_step(struct urs_walker *walker, const struct loop *loop, u64 key)
{
	struct urs_recent_step *recent =
		&walker->recent[loop->sp / 16 % URS_RECENT_STEPS];
	union urs_step step;

	if (likely(recent->key == key))
		return recent->step;
	step.bits = urs_map_get(urs_cache_steps(&walker->cache, key), key);
	if (unlikely(!step.bits))
		step = add_step(walker, loop->mapping, loop->ip, key);
	*recent = (struct urs_recent_step){ key, step };
	return step;
}

/* Moves to the caller at @ip, if it is in a file. */
static __always_inline bool move_to(struct urs_walker *walker,
				    struct loop *loop, u64 ip)
{
	ip &= walker->address_mask;
	if (unlikely(ip - 1 - loop->code_start >= loop->code_size)) {
		u32 index = find_mapping(walker, ip - 1);

		if (index == URS_NO_MAPPING ||
		    !enter_mapping(walker, loop, index))
			return false;
	}
	loop->ip = ip;
	return true;
}

static __always_inline bool take_step(struct urs_walker *walker,
				      struct loop *loop, union urs_step step,
				      int word_size)
{
	u64 cfa = loop->sp + step.cfa_offset, fp = loop->fp;

	if (step.flags & URS_STEP_FROM_FP) {
		/* Keeps this a branch: a select would wait for the stack. */
		__asm__ volatile("");
		cfa = fp + step.cfa_offset;
	}

	if (unlikely(cfa <= loop->sp) ||
	    !select_span(walker, loop, cfa - step.return_depth, word_size))
		return false;
	if (likely(is_readable(loop, cfa - step.fp_depth))) {
		u64 saved = read_word(loop, cfa - step.fp_depth, word_size);

		/* A branch here could not be predicted. */
		fp ^= (fp ^ saved) & -(u64) !!(step.flags & URS_STEP_SAVES_FP);
	} else if (!(step.flags & URS_STEP_POPPED_FP)) {
		return false;
	}
	if (!move_to(walker, loop,
		     read_word(loop, cfa - step.return_depth, word_size)))
		return false;
	loop->sp = cfa;
	loop->fp = fp;
	return true;
}

static __always_inline bool take_link_step(struct urs_walker *walker,
					   struct loop *loop,
					   union urs_step step)
{
	const struct urs_regs *regs = &walker->frame.regs;
	u8 link = walker->frame.arch->link;

	if (!urs_regs_have(regs, link) ||
	    !move_to(walker, loop, regs->value[link]))
		return false;
	loop->sp += step.cfa_offset;
	return true;
}

static __always_inline void leave_loop(struct urs_walker *walker,
				       const struct loop *loop)
{
	const struct urs_arch *arch = walker->frame.arch;
	struct urs_regs *regs = &walker->frame.regs;

	regs->value[arch->ip] = loop->ip;
	regs->value[arch->sp] = loop->sp;
	regs->value[arch->fp] = loop->fp;
	regs->valid = BIT_ULL(arch->ip) | BIT_ULL(arch->sp) |
		      (loop->fp == UNKNOWN_FP ? 0 : BIT_ULL(arch->fp));
	walker->min_sp = loop->sp;
	walker->switched_from = 0;
	walker->dropped_registers = true;
}

static __always_inline bool run_loop(struct urs_walker *walker, int word_size)
{
	const struct urs_arch *arch = walker->frame.arch;
	const struct urs_regs *regs = &walker->frame.regs;
	struct urs_frame *frames = walker->frames.list.items;
	struct urs_frame *first = urs_vec_last(&walker->frames.list);
	struct urs_frame *last = first;
	struct urs_frame *limit = &frames[urs_min(walker->frames.list.capacity,
						  URS_UNWIND_MAX_FRAMES) -
					  1];
	struct loop loop = {
		.ip = first->ip,
		.sp = regs->value[arch->sp],
		.fp = urs_regs_have(regs, arch->fp) ? regs->value[arch->fp] :
						      UNKNOWN_FP,
	};
	struct urs_reuse *reuse = &walker->reuse;
	struct urs_taken_step *taken =
		urs_vec_reserve(&reuse->steps, walker->frames.list.capacity) +
		(first - frames);
	u64 key, kept_sp = urs_reuse_lowest_sp(reuse);
	bool has_met = false;
	union urs_step step;

	if (!enter_mapping(walker, &loop, first->mapping))
		return false;
	key = (loop.key_base + loop.ip) |
	      (first->flags & URS_FRAME_RETURN ? 0 : URS_KEY_INTERRUPTED);
	for (;; key = loop.key_base + loop.ip) {
		step = find_step(walker, &loop, key);
		*taken++ = (struct urs_taken_step){ loop.fp, step };
		if (unlikely(last == limit))
			break;
		if (unlikely(step.flags & URS_STEP_SPECIAL)) {
			if (!(step.flags & URS_STEP_LINK) || last != first ||
			    !take_link_step(walker, &loop, step))
				break;
		} else if (!take_step(walker, &loop, step, word_size)) {
			break;
		}
		last->cfa = loop.sp;
		(++last)->ip = loop.ip;
		memcpy((u8 *)last + FRAME_FIELDS, &loop.frame_fields,
		       sizeof(loop.frame_fields));
		if (unlikely(loop.sp >= kept_sp)) {
			has_met = urs_reuse_meets(reuse, loop.ip, loop.sp,
						  loop.fp);
			if (has_met)
				break;
			kept_sp = urs_reuse_lowest_sp(reuse);
		}
	}
	last->cfa = 0;
	walker->frames.list.count = last + 1 - frames;
	if (has_met || (step.flags & URS_STEP_ROOT)) {
		urs_reuse_finish(reuse, &walker->frames, first - frames,
				 has_met);
		return true;
	}
	/* A JIT's memfd has no steps, so only the last frame can be in one. */
	if (urs_object_is_jit(walker->space->mappings[last->mapping].object))
		last->kind = URS_FRAME_JIT;
	if (last != first)
		leave_loop(walker, &loop);
	return false;
}

bool urs_walk_by_steps(struct urs_walker *walker)
{
	if (!urs_regs_have(&walker->frame.regs, walker->frame.arch->sp))
		return false;
	return walker->frame.arch->word_size == 8 ? run_loop(walker, 8) :
						    run_loop(walker, 4);
}
