// SPDX-License-Identifier: GPL-2.0
/* Walks a stack: by steps where they serve, else by rows, else by guessing. */
#include "unwind/walk.h"

#include "unwind/apply.h"

/* How often a walk may go down in memory, as it does between stacks. */
#define MAX_STACK_SWITCHES 64
#define PREFETCHED_BYTES 1024
#define ARM64_STACK_ALIGNMENT 16
#define MAX_SKIPPED_BYTES (4 * KIB)
/* ax or x0. */
#define RESULT_REG 0

/* Neither an enum urs_end nor the root: the frame has a caller. */
#define FOUND (-1)

bool urs_walk_locate(const struct urs_walker *walker, u32 flags,
		     struct urs_caller *caller)
{
	u64 *ip = &caller->regs.value[walker->frame.abi->ip];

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
	const struct urs_abi *abi = walker->frame.abi;

	if (sp > walker->floor ||
	    (sp == walker->floor && is_interrupted(walker)))
		return walker->stack_switches <= MAX_STACK_SWITCHES;
	if (row->guessed ||
	    (!urs_row_has(row, abi->sp) && row->cfa.kind == URS_RULE_REGISTER &&
	     row->cfa.reg == abi->sp))
		return false;
	return ++walker->stack_switches <= MAX_STACK_SWITCHES;
}

/* The ABIs mark the outermost frame with a frame pointer of 0. */
static bool has_null_caller(const struct urs_walker *walker,
			    const struct urs_regs *caller)
{
	const struct urs_abi *abi = walker->frame.abi;

	return !caller->value[abi->ip] && urs_regs_have(caller, abi->fp) &&
	       !caller->value[abi->fp] &&
	       (abi->link != URS_NO_REG || !is_interrupted(walker));
}

/* Returns FOUND or why the stack ends. This may end the life of @row. */
static int follow_row(struct urs_walker *walker, const struct urs_row *row,
		      struct urs_caller *caller)
{
	u32 flags = (row->interrupts ? 0 : URS_FRAME_RETURN) |
		    (row->guessed ? URS_FRAME_GUESSED : 0);
	enum urs_end end;

	if (row->kind == URS_ROW_ROOT)
		return URS_END_ROOT;
	if (row->kind == URS_ROW_MISSING)
		return row->end;
	end = urs_row_apply(row, &walker->frame, &caller->regs);
	if (end)
		return (int)end;
	if (!row->guessed && !row->interrupts &&
	    has_null_caller(walker, &caller->regs))
		return URS_END_ROOT;
	caller->floor = caller->regs.value[walker->frame.abi->sp];
	if (!makes_progress(walker, row, caller->floor))
		return URS_END_BAD_FRAME;
	if (!urs_walk_locate(walker, flags, caller))
		return URS_END_NO_MAPPING;
	if (row->guessed && !urs_guess_is_plausible(walker, &caller->frame))
		return URS_END_BAD_FRAME;
	return FOUND;
}

static bool is_lack_of_data(int end)
{
	return end == URS_END_STACK_CUT || end == URS_END_STACK_HOLE ||
	       end == URS_END_UNKNOWN_REGISTER;
}

/* Where CFI leads nowhere, the code itself may tell better. */
static int follow_cfi(struct urs_walker *walker, const struct urs_place *place,
		      const struct urs_row *row, struct urs_caller *caller)
{
	bool interrupts = row->interrupts;
	int end = follow_row(walker, row, caller), second;

	if (end == FOUND || end == URS_END_ROOT || interrupts ||
	    is_lack_of_data(end))
		return end;
	row = urs_cache_traced_row(&walker->cache, place);
	second = follow_row(walker, row, caller);
	return second == FOUND || second == URS_END_ROOT ? second : end;
}

/* In clone(), the new thread gets 0, and on arm64 the stack that x1 names. */
static bool is_new_thread(const struct urs_walker *walker)
{
	const struct urs_regs *regs = &walker->frame.regs;

	if (urs_regs_have(regs, RESULT_REG))
		return !regs->value[RESULT_REG];
	return regs->machine == URS_MACHINE_ARM64 && urs_regs_have(regs, 1) &&
	       regs->value[1] == regs->value[URS_ARM64_SP];
}

static int follow_guess(struct urs_walker *walker, const struct urs_row *row,
			struct urs_caller *caller)
{
	const struct urs_regs *regs = &walker->frame.regs;
	bool forks = row->forks && is_interrupted(walker);
	enum urs_end missing = row->end;
	int end;

	end = follow_row(walker, row, caller);
	if (end == FOUND || is_lack_of_data(end))
		return end;
	/* In the system call its result is not known, but the stack is new. */
	if (forks && !urs_regs_have(regs, RESULT_REG))
		return URS_END_ROOT;
	if (urs_guess_caller(walker, missing == URS_END_NO_UNWIND_INFO, caller))
		return FOUND;
	return (int)missing;
}

static int try_stack_pointer(struct urs_walker *walker,
			     const struct urs_row *row, u64 sp,
			     struct urs_caller *caller)
{
	struct urs_regs *regs = &walker->frame.regs;
	u8 reg = walker->frame.abi->sp;

	if (sp < walker->floor)
		return URS_END_BAD_FRAME;
	regs->valid |= BIT_ULL(reg);
	regs->value[reg] = sp;
	return follow_row(walker, row, caller);
}

/*
 * On arm64 a guessed frame has no stack pointer. Its own frame record gives one;
 * failing that, the lowest with which its rules lead to a call.
 */
static int follow_without_sp(struct urs_walker *walker, struct urs_row row,
			     struct urs_caller *caller)
{
	const struct urs_regs *regs = &walker->frame.regs;
	const struct urs_rule *record = &row.rules[URS_ARM64_FP];
	int end = URS_END_BAD_FRAME;

	row.guessed = true;
	if (urs_regs_have(regs, URS_ARM64_FP) &&
	    urs_row_has(&row, URS_ARM64_FP) && record->kind == URS_RULE_SAVED &&
	    try_stack_pointer(walker, &row,
			      regs->value[URS_ARM64_FP] - record->value -
				      row.cfa.value,
			      caller) == FOUND)
		return FOUND;
	for (u64 skipped = 0;
	     skipped < MAX_SKIPPED_BYTES && !is_lack_of_data(end);
	     skipped += ARM64_STACK_ALIGNMENT) {
		end = try_stack_pointer(walker, &row, walker->floor + skipped,
					caller);
		if (end == FOUND)
			return FOUND;
	}
	return URS_END_UNKNOWN_REGISTER;
}

static bool lacks_sp(const struct urs_walker *walker, const struct urs_row *row)
{
	return walker->first_guess && row->kind == URS_ROW_RULES &&
	       walker->frame.abi->machine == URS_MACHINE_ARM64 &&
	       row->cfa.kind == URS_RULE_REGISTER &&
	       row->cfa.reg == URS_ARM64_SP &&
	       !urs_regs_have(&walker->frame.regs, URS_ARM64_SP);
}

static int find_caller(struct urs_walker *walker, struct urs_caller *caller)
{
	struct urs_frame *frame = urs_vec_last(&walker->frames.list);
	struct urs_place place = urs_walk_place(walker, frame);
	const struct urs_row *row = urs_cache_row(&walker->cache, &place);

	if (row->planted && walker->frames.list.count > 1)
		frame->flags &= ~URS_FRAME_RETURN;
	if (row->forks && is_interrupted(walker) && is_new_thread(walker))
		return URS_END_ROOT;
	if (lacks_sp(walker, row))
		return follow_without_sp(walker, *row, caller);
	if (row->kind == URS_ROW_MISSING || row->guessed)
		return follow_guess(walker, row, caller);
	return follow_cfi(walker, &place, row, caller);
}

static void add_frame(struct urs_walker *walker,
		      const struct urs_caller *caller)
{
	if (caller->frame.flags & URS_FRAME_GUESSED && !walker->first_guess)
		walker->first_guess = walker->frames.list.count;
	if (urs_regs_have(&caller->regs, walker->frame.abi->sp))
		urs_vec_last(&walker->frames.list)->cfa =
			caller->regs.value[walker->frame.abi->sp];
	*urs_vec_push(&walker->frames.list) = caller->frame;
	walker->frame.regs = caller->regs;
	walker->floor = caller->floor;
}

/* A system call can be the last instruction of its function. */
static void place_system_call(struct urs_walker *walker, struct urs_frame *leaf)
{
	struct urs_place place = urs_walk_place(walker, leaf);
	enum urs_preceding preceding;

	place.returns = true;
	if (leaf->ip > place.mapping->start &&
	    urs_place_preceding(&place, &preceding) &&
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
	if (state->in_syscall && walker->frame.abi)
		place_system_call(walker, leaf);
	return true;
}

/* All code lies below the last mapping's end, and a signature lies above. */
static u64 address_mask_of(const struct urs_abi *abi,
			   const struct urs_space *space)
{
	u64 highest = space->mappings[space->count - 1].end - 1;

	if (abi->machine != URS_MACHINE_ARM64)
		return abi->word_mask;
	return UINT64_MAX >> __builtin_clzll(highest | (BIT_ULL(36) - 1));
}

/* Keeps every register for the first @by_rows frames. */
static enum urs_end walk_from_leaf(struct urs_walker *walker, size_t by_rows)
{
	const struct urs_regs *regs = &walker->frame.state->regs;
	u8 sp = walker->frame.abi->sp;
	struct urs_caller caller;
	int end;

	walker->frames.list.count = 1;
	walker->frame.regs = *regs;
	walker->floor = urs_regs_have(regs, sp) ? regs->value[sp] : 0;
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

/* Only reaching the root bears out the frames that rest on a guess. */
static void spread_doubt(struct urs_walker *walker)
{
	for (size_t i = walker->first_guess; i < walker->frames.list.count; i++)
		walker->frames.list.items[i].flags |= URS_FRAME_GUESSED;
}

/* The innermost frames change, so the loop cannot run ahead to them. */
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
	const struct urs_abi *abi = urs_abi_of(state->regs.machine);
	size_t by_rows = 0;
	enum urs_end end;

	prefetch_stack(state);
	walker->space = space;
	walker->frame.abi = abi;
	walker->frame.state = state;
	walker->frames.list.count = 0;
	if (!urs_regs_have(&state->regs, urs_machines[state->regs.machine].ip))
		return URS_END_UNKNOWN_REGISTER;
	if (!add_leaf(walker))
		return URS_END_NO_MAPPING;
	if (!abi)
		return URS_END_UNSUPPORTED;
	walker->address_mask = address_mask_of(abi, space);

	/* The few frames that need a register which steps drop cost a retry. */
	for (;;) {
		end = walk_from_leaf(walker, by_rows);
		if (end != URS_END_UNKNOWN_REGISTER ||
		    !walker->dropped_registers)
			break;
		by_rows = 2 * urs_max(by_rows, walker->frames.list.count);
	}
	if (end != URS_END_ROOT && walker->first_guess)
		spread_doubt(walker);
	return end;
}

void urs_walker_free(struct urs_walker *walker)
{
	urs_cache_free(&walker->cache);
	urs_vec_free(&walker->frames.list);
}
