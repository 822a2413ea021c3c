// SPDX-License-Identifier: GPL-2.0
/* Walks a stack: by cached steps where possible, else by rows, else by guessing. */
#include "unwind/walk/walk.h"

#define PREFETCHED_BYTES 1024

static void add_frame(struct urs_walker *walker,
		      const struct urs_caller *caller)
{
	if (caller->is_unproved && !walker->first_unproved) {
		walker->first_unproved = walker->frames.list.count;
		walker->unproved_reason = walker->guess_reason;
	}
	if (urs_regs_have(&caller->regs, walker->frame.arch->sp))
		urs_vec_last(&walker->frames.list)->cfa =
			caller->regs.value[walker->frame.arch->sp];
	*urs_vec_push(&walker->frames.list) = caller->frame;
	walker->frame.regs = caller->regs;
	walker->switched_from = caller->has_switched ? walker->min_sp : 0;
	walker->min_sp = caller->min_sp;
}

/* A system call can be the last instruction of its function. */
static void mark_system_call(struct urs_walker *walker, struct urs_frame *leaf)
{
	struct urs_code_address code = urs_walk_code_address(walker, leaf);

	code.is_return = true;
	if (leaf->ip > code.mapping->start &&
	    urs_cache_call_site(&walker->cache, &code, false)->preceding ==
		    URS_AFTER_SYSCALL)
		leaf->flags = URS_FRAME_RETURN;
}

static bool add_leaf(struct urs_walker *walker)
{
	const struct urs_user_state *state = walker->frame.state;
	const struct urs_machine_info *info =
		&urs_machines[state->regs.machine];
	u64 ip = state->regs.value[info->ip];
	struct urs_frame *leaf;

	walker->frames.list.count = 0;
	leaf = urs_vec_push(&walker->frames.list);
	*leaf = urs_frame_in_space(walker->space, ip, 0);
	if (leaf->kind == URS_FRAME_UNMAPPED)
		return false;
	if (state->in_syscall && walker->frame.arch)
		mark_system_call(walker, leaf);
	return true;
}

static u64 address_mask_of(const struct urs_arch *arch,
			   const struct urs_space *space, u64 pointer_auth_mask)
{
	u64 highest = space->mappings[space->count - 1].end - 1;

	if (!arch->signs_addresses)
		return arch->word_mask;
	if (pointer_auth_mask)
		return ~pointer_auth_mask;
	/* perf gives no mask, but all code lies below the last mapping's end. */
	return UINT64_MAX >> __builtin_clzll(highest | (BIT_ULL(36) - 1));
}

static enum urs_end follow_stepper(struct urs_walker *walker,
				   const struct urs_frame_step *step,
				   struct urs_caller *caller)
{
	u64 sp = step->caller.value[walker->frame.arch->sp];

	if (!step->has_caller)
		return step->end;
	if (sp < walker->min_sp + !step->is_interrupted)
		return URS_END_BAD_FRAME;
	*caller = (struct urs_caller){
		.regs = step->caller,
		.min_sp = sp,
		.is_unproved = step->caller_flags & URS_FRAME_GUESSED,
	};
	walker->guess_reason = URS_END_NO_UNWIND_INFO;
	return urs_walk_locate(walker, step->caller_flags, caller) ?
		       URS_FOUND :
		       URS_END_NO_MAPPING;
}

static enum urs_end ask_stepper(struct urs_walker *walker)
{
	struct urs_frame_step step = {
		.space = walker->space,
		.frames = &walker->frames,
		.state = &walker->frame,
		.is_interrupted = urs_walk_is_interrupted(walker),
		.address_mask = walker->address_mask,
	};

	return walker->stepper->step(walker->stepper, &step) ?
		       follow_stepper(walker, &step, &walker->caller) :
		       urs_walk_find_caller(walker, &walker->caller);
}

/* Keeps every register for the first @by_rows frames. */
static enum urs_end walk_from_leaf(struct urs_walker *walker, size_t by_rows)
{
	const struct urs_regs *regs = &walker->frame.state->regs;
	u8 sp = walker->frame.arch->sp;
	enum urs_end end;

	walker->frames.list.count = 1;
	walker->frame.regs = *regs;
	walker->min_sp = urs_regs_have(regs, sp) ? regs->value[sp] : 0;
	walker->switched_from = 0;
	walker->stack_switches = 0;
	walker->first_unproved = 0;
	walker->dropped_registers = false;
	for (;;) {
		if (walker->frames.list.count > by_rows &&
		    urs_walk_by_steps(walker))
			return URS_END_ROOT;
		end = walker->stepper ?
			      ask_stepper(walker) :
			      urs_walk_find_caller(walker, &walker->caller);
		if (end != URS_FOUND)
			return end;
		if (walker->frames.list.count == URS_UNWIND_MAX_FRAMES)
			return URS_END_TOO_DEEP;
		add_frame(walker, &walker->caller);
	}
}

/*
 * The callers of an unproved frame are guesses too, even if they reach the
 * root: stale return addresses lead there just as well.
 */
static void mark_frames_after_guess(struct urs_walker *walker)
{
	for (size_t i = walker->first_unproved; i < walker->frames.list.count;
	     i++)
		walker->frames.list.items[i].flags |= URS_FRAME_GUESSED;
}

/* The innermost frames differ in each sample, so no recent step predicts them. */
static void prefetch_stack(const struct urs_user_state *state)
{
	const struct urs_window *window = state->windows;
	u64 size = state->nr_windows ? urs_min(window->size, PREFETCHED_BYTES) :
				       0;

	for (u64 at = 0; at < size; at += URS_CACHE_LINE)
		__builtin_prefetch(window->bytes + at);
}

enum urs_end urs_walk(struct urs_walker *walker, const struct urs_space *space,
		      const struct urs_user_state *state)
{
	const struct urs_arch *arch = urs_arch_of(state->regs.machine);
	size_t by_rows = 0;
	enum urs_end end;

	prefetch_stack(state);
	walker->space = space;
	walker->frame.arch = arch;
	walker->frame.state = state;
	walker->frames.list.count = 0;
	if (!urs_regs_have(&state->regs, urs_machines[state->regs.machine].ip))
		return URS_END_UNKNOWN_REGISTER;
	if (!add_leaf(walker))
		return URS_END_NO_MAPPING;
	if (!arch)
		return URS_END_UNSUPPORTED;
	walker->address_mask =
		address_mask_of(arch, space, state->pointer_auth_mask);
	urs_reuse_begin(&walker->reuse, space, state, walker->address_mask);

	/* The few frames that need a register which steps drop cost a retry. */
	for (;;) {
		end = walk_from_leaf(walker, by_rows);
		if (end != URS_END_UNKNOWN_REGISTER ||
		    !walker->dropped_registers)
			break;
		by_rows = 2 * urs_max(by_rows, walker->frames.list.count);
	}
	if (!walker->first_unproved)
		return end;
	mark_frames_after_guess(walker);
	/* These are what a wrong guess leads to. */
	if (end == URS_END_UNKNOWN_REGISTER || end == URS_END_BAD_FRAME ||
	    end == URS_END_NO_MAPPING || end == URS_END_OTHER_STACK)
		return walker->unproved_reason;
	return end;
}

void urs_walker_free(struct urs_walker *walker)
{
	urs_cache_free(&walker->cache);
	urs_reuse_free(&walker->reuse);
	urs_vec_free(&walker->frames.list);
}
