// SPDX-License-Identifier: GPL-2.0
/* Walks a stack: by cached steps where possible, else by rows, else by guessing. */
#include "unwind/walk.h"

#include "unwind/cfi/apply.h"

/* How often a walk may go down in memory, as it does between stacks. */
#define MAX_STACK_SWITCHES 64
#define PREFETCHED_BYTES 1024
#define MAX_SKIPPED_BYTES (4 * KIB)

/* Returned in place of an end reason when the frame has a caller. */
#define FOUND URS_END_COUNT

bool urs_walk_locate(const struct urs_walker *walker, u32 flags,
		     struct urs_caller *caller)
{
	u64 *ip = &caller->regs.value[walker->frame.arch->ip];

	*ip &= walker->address_mask;
	caller->frame = urs_frame_in_space(walker->space, *ip, flags);
	return caller->frame.kind != URS_FRAME_UNMAPPED;
}

static bool is_interrupted(const struct urs_walker *walker)
{
	const struct urs_frame *frame = urs_vec_last(&walker->frames.list);

	return walker->frames.list.count == 1 ||
	       !(frame->flags & URS_FRAME_RETURN);
}

/* A stack grows down, but hand-written CFI may lead to another stack. */
static bool makes_progress(struct urs_walker *walker, const struct urs_row *row,
			   u64 sp)
{
	const struct urs_arch *arch = walker->frame.arch;

	if (sp > walker->min_sp ||
	    (sp == walker->min_sp && is_interrupted(walker)))
		return walker->stack_switches <= MAX_STACK_SWITCHES;
	if (row->guessed ||
	    (!urs_row_has(row, arch->sp) &&
	     row->cfa.kind == URS_RULE_REGISTER && row->cfa.reg == arch->sp))
		return false;
	return ++walker->stack_switches <= MAX_STACK_SWITCHES;
}

/* The ABIs mark the outermost frame with a frame pointer of 0. */
static bool has_null_caller(const struct urs_walker *walker,
			    const struct urs_regs *caller)
{
	const struct urs_arch *arch = walker->frame.arch;

	return !caller->value[arch->ip] && urs_regs_have(caller, arch->fp) &&
	       !caller->value[arch->fp] &&
	       (arch->link != URS_NO_REG || !is_interrupted(walker));
}

/* Returns FOUND or why the stack ends. May evict @row from the cache. */
static enum urs_end follow_row(struct urs_walker *walker,
			       const struct urs_row *row,
			       struct urs_caller *caller)
{
	u32 flags = (row->is_signal_frame ? 0 : URS_FRAME_RETURN) |
		    (row->guessed ? URS_FRAME_GUESSED : 0);
	enum urs_end end;

	if (row->kind == URS_ROW_ROOT)
		return URS_END_ROOT;
	if (row->kind == URS_ROW_MISSING)
		return row->end;
	end = urs_row_apply(row, &walker->frame, &caller->regs);
	if (end)
		return end;
	if (!row->guessed && !row->is_signal_frame &&
	    has_null_caller(walker, &caller->regs))
		return URS_END_ROOT;
	caller->min_sp = caller->regs.value[walker->frame.arch->sp];
	if (!makes_progress(walker, row, caller->min_sp))
		return URS_END_BAD_FRAME;
	if (!urs_walk_locate(walker, flags, caller))
		return URS_END_NO_MAPPING;
	if (row->guessed && !urs_guess_is_plausible(walker, &caller->frame))
		return URS_END_BAD_FRAME;
	return FOUND;
}

static bool is_lack_of_data(enum urs_end end)
{
	return end == URS_END_STACK_CUT || end == URS_END_STACK_HOLE ||
	       end == URS_END_TOP_UNKNOWN || end == URS_END_RED_ZONE ||
	       end == URS_END_UNKNOWN_REGISTER;
}

/* If the CFI gives no valid caller, instruction analysis is tried. */
static enum urs_end follow_cfi(struct urs_walker *walker,
			       const struct urs_code_address *code,
			       const struct urs_row *row,
			       struct urs_caller *caller)
{
	bool is_signal_frame = row->is_signal_frame;
	enum urs_end end = follow_row(walker, row, caller), second;

	if (end == FOUND || end == URS_END_ROOT || is_signal_frame ||
	    is_lack_of_data(end))
		return end;
	row = urs_cache_analyzed_row(&walker->cache, code);
	second = follow_row(walker, row, caller);
	return second == FOUND || second == URS_END_ROOT ? second : end;
}

/* In the new thread, clone() returns 0 and sp is its stack argument. */
static bool is_new_thread(const struct urs_walker *walker)
{
	const struct urs_arch *arch = walker->frame.arch;
	const struct urs_regs *regs = &walker->frame.regs;

	if (urs_regs_have(regs, walker->frame.arch->result))
		return !regs->value[walker->frame.arch->result];
	return arch->clone_stack != URS_NO_REG &&
	       urs_regs_have(regs, arch->clone_stack) &&
	       regs->value[arch->clone_stack] == regs->value[arch->sp];
}

static enum urs_end follow_guess(struct urs_walker *walker,
				 const struct urs_row *row,
				 struct urs_caller *caller)
{
	const struct urs_regs *regs = &walker->frame.regs;
	bool in_clone = row->in_clone && is_interrupted(walker);
	enum urs_end missing = row->end;
	enum urs_end end;

	end = follow_row(walker, row, caller);
	if (end == FOUND || is_lack_of_data(end))
		return end;
	/* Inside clone() the result is unknown, but only a new stack has no caller. */
	if (in_clone && !urs_regs_have(regs, walker->frame.arch->result))
		return URS_END_ROOT;
	if (urs_guess_caller(walker, missing == URS_END_NO_UNWIND_INFO, caller))
		return FOUND;
	return missing;
}

static enum urs_end try_stack_pointer(struct urs_walker *walker,
				      const struct urs_row *row, u64 sp,
				      struct urs_caller *caller)
{
	struct urs_regs *regs = &walker->frame.regs;
	u8 reg = walker->frame.arch->sp;

	if (sp < walker->min_sp)
		return URS_END_BAD_FRAME;
	regs->valid |= BIT_ULL(reg);
	regs->value[reg] = sp;
	return follow_row(walker, row, caller);
}

/*
 * On arm64 a guessed frame has no stack pointer. Derive one from its frame
 * record, or else take the lowest with which the row gives a return address.
 */
static enum urs_end follow_without_sp(struct urs_walker *walker,
				      struct urs_row row,
				      struct urs_caller *caller)
{
	const struct urs_regs *regs = &walker->frame.regs;
	const struct urs_arch *arch = walker->frame.arch;
	const struct urs_rule *record = &row.rules[arch->fp];
	enum urs_end end = URS_END_BAD_FRAME;

	row.guessed = true;
	if (urs_regs_have(regs, arch->fp) && urs_row_has(&row, arch->fp) &&
	    record->kind == URS_RULE_SAVED &&
	    try_stack_pointer(walker, &row,
			      regs->value[arch->fp] - record->value -
				      row.cfa.value,
			      caller) == FOUND)
		return FOUND;
	for (u64 skipped = 0;
	     skipped < MAX_SKIPPED_BYTES && !is_lack_of_data(end);
	     skipped += arch->stack_alignment) {
		end = try_stack_pointer(walker, &row, walker->min_sp + skipped,
					caller);
		if (end == FOUND)
			return FOUND;
	}
	return URS_END_UNKNOWN_REGISTER;
}

static bool lacks_sp(const struct urs_walker *walker, const struct urs_row *row)
{
	return walker->first_guess && row->kind == URS_ROW_RULES &&
	       walker->frame.arch->link != URS_NO_REG &&
	       row->cfa.kind == URS_RULE_REGISTER &&
	       row->cfa.reg == walker->frame.arch->sp &&
	       !urs_regs_have(&walker->frame.regs, walker->frame.arch->sp);
}

static enum urs_end find_caller(struct urs_walker *walker,
				struct urs_caller *caller)
{
	struct urs_frame *frame = urs_vec_last(&walker->frames.list);
	struct urs_code_address code = urs_walk_code_address(walker, frame);
	const struct urs_row *row = urs_cache_row(&walker->cache, &code);

	if (row->is_trampoline && walker->frames.list.count > 1)
		frame->flags &= ~URS_FRAME_RETURN;
	if (row->in_clone && is_interrupted(walker) && is_new_thread(walker))
		return URS_END_ROOT;
	if (lacks_sp(walker, row))
		return follow_without_sp(walker, *row, caller);
	if (row->kind == URS_ROW_MISSING || row->guessed)
		return follow_guess(walker, row, caller);
	return follow_cfi(walker, &code, row, caller);
}

static void add_frame(struct urs_walker *walker,
		      const struct urs_caller *caller)
{
	if (caller->frame.flags & URS_FRAME_GUESSED && !walker->first_guess)
		walker->first_guess = walker->frames.list.count;
	if (urs_regs_have(&caller->regs, walker->frame.arch->sp))
		urs_vec_last(&walker->frames.list)->cfa =
			caller->regs.value[walker->frame.arch->sp];
	*urs_vec_push(&walker->frames.list) = caller->frame;
	walker->frame.regs = caller->regs;
	walker->min_sp = caller->min_sp;
}

/* A system call can be the last instruction of its function. */
static void mark_system_call(struct urs_walker *walker, struct urs_frame *leaf)
{
	struct urs_code_address code = urs_walk_code_address(walker, leaf);
	enum urs_preceding preceding;

	code.is_return = true;
	if (leaf->ip > code.mapping->start &&
	    urs_find_preceding(&code, &preceding) &&
	    preceding == URS_AFTER_SYSCALL)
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

/* Keeps every register for the first @by_rows frames. */
static enum urs_end walk_from_leaf(struct urs_walker *walker, size_t by_rows)
{
	const struct urs_regs *regs = &walker->frame.state->regs;
	u8 sp = walker->frame.arch->sp;
	struct urs_caller caller = {};
	enum urs_end end;

	walker->frames.list.count = 1;
	walker->frame.regs = *regs;
	walker->min_sp = urs_regs_have(regs, sp) ? regs->value[sp] : 0;
	walker->stack_switches = 0;
	walker->first_guess = 0;
	walker->dropped_registers = false;
	for (;;) {
		if (walker->frames.list.count > by_rows &&
		    urs_walk_by_steps(walker))
			return URS_END_ROOT;
		end = find_caller(walker, &caller);
		if (end != FOUND)
			return end;
		if (walker->frames.list.count == URS_UNWIND_MAX_FRAMES)
			return URS_END_TOO_DEEP;
		add_frame(walker, &caller);
	}
}

/* The frames after a guess are marked too, unless the walk reached the root. */
static void mark_frames_after_guess(struct urs_walker *walker)
{
	for (size_t i = walker->first_guess; i < walker->frames.list.count; i++)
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

	/* The few frames that need a register which steps drop cost a retry. */
	for (;;) {
		end = walk_from_leaf(walker, by_rows);
		if (end != URS_END_UNKNOWN_REGISTER ||
		    !walker->dropped_registers)
			break;
		by_rows = 2 * urs_max(by_rows, walker->frames.list.count);
	}
	if (end != URS_END_ROOT && walker->first_guess)
		mark_frames_after_guess(walker);
	return end;
}

void urs_walker_free(struct urs_walker *walker)
{
	urs_cache_free(&walker->cache);
	urs_vec_free(&walker->frames.list);
}
