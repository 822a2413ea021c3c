// SPDX-License-Identifier: GPL-2.0
/*
 * Guesses the caller of code that has no row and cannot be analysed, such as
 * JIT code. Nothing here is proof: a stack keeps stale return addresses.
 */
#include "unwind/cfi/apply.h"
#include "unwind/walk/walk.h"

/* How many words above the stack pointer the search looks at. */
#define MAX_SEARCH 512
#define MAX_TRIAL_FRAMES 64
/* JIT compilers align the stack so at every call, also on i386. */
#define CALL_ALIGNMENT 16
/* A JIT keeps its code close together, to reach it with direct calls. */
#define JIT_CODE_REACH (256 * MIB)

static const struct urs_frame *callee_of(const struct urs_walker *walker)
{
	return urs_vec_last(&walker->frames.list);
}

/* Whether a signal handler or a coroutine returns to this address. */
static bool is_trampoline(struct urs_walker *walker,
			  const struct urs_code_address *code)
{
	const struct urs_row *row = urs_cache_row(&walker->cache, code);

	return row->is_trampoline &&
	       (row->is_signal_frame || row->kind == URS_ROW_ROOT);
}

bool urs_guess_is_plausible(struct urs_walker *walker,
			    const struct urs_frame *frame)
{
	struct urs_code_address code = urs_walk_code_address(walker, frame);
	const struct urs_call_site *site =
		urs_cache_call_site(&walker->cache, &code, false);

	return !site->is_readable || site->preceding >= URS_AFTER_DIRECT_CALL ||
	       is_trampoline(walker, &code);
}

/* Whether the function that a direct call names can jump to the callee's code. */
static bool reaches_callee(const struct urs_walker *walker,
			   const struct urs_caller *caller,
			   const struct urs_reach *reach)
{
	const struct urs_frame *callee = callee_of(walker);
	u64 offset = urs_frame_address(callee) - caller->frame.ip;

	if (reach->jumps_anywhere &&
	    (walker->frame.arch->link != URS_NO_REG ||
	     caller->min_sp - walker->min_sp > reach->min_frame_size))
		return true;
	return callee->kind == URS_FRAME_FILE &&
	       (reach->calls_other_file ||
		offset - reach->code.start <=
			reach->code.end - reach->code.start +
				walker->frame.arch->direct_call_size);
}

/* Stricter: the call must be readable, and able to reach the callee. */
static bool has_called(struct urs_walker *walker,
		       const struct urs_caller *caller)
{
	struct urs_code_address code =
		urs_walk_code_address(walker, &caller->frame);
	const struct urs_call_site *site =
		urs_cache_call_site(&walker->cache, &code, true);

	if (site->preceding == URS_AFTER_DIRECT_CALL)
		return reaches_callee(walker, caller, &site->reach);
	return site->preceding == URS_AFTER_COMPUTED_CALL ||
	       (site->is_readable &&
		urs_cache_row(&walker->cache, &code)->is_signal_frame);
}

static bool read_word(const struct urs_walker *walker, u64 address, u64 *word)
{
	return !urs_memory_read(walker->frame.state, address,
				walker->frame.arch->word_size, word);
}

/* Of the callee's registers, the caller keeps only the frame pointer. */
static bool make_caller(const struct urs_walker *walker, u64 ip, u64 sp,
			struct urs_caller *caller)
{
	const struct urs_arch *arch = walker->frame.arch;

	caller->regs = walker->frame.regs;
	caller->regs.valid &= BIT_ULL(arch->fp);
	caller->regs.valid |= BIT_ULL(arch->ip) | BIT_ULL(arch->sp);
	caller->regs.value[arch->ip] = ip;
	caller->regs.value[arch->sp] = sp;
	caller->min_sp = sp;
	caller->is_unproved = true;
	caller->has_switched = false;
	return urs_walk_locate(walker, URS_FRAME_RETURN | URS_FRAME_GUESSED,
			       caller);
}

static bool make_caller_from_slot(const struct urs_walker *walker, u64 slot,
				  struct urs_caller *caller)
{
	u64 ip;

	return read_word(walker, slot, &ip) &&
	       make_caller(walker, ip, slot + walker->frame.arch->word_size,
			   caller);
}

static bool by_frame_pointer(struct urs_walker *walker,
			     struct urs_caller *caller)
{
	const struct urs_arch *arch = walker->frame.arch;
	u64 fp = walker->frame.regs.value[arch->fp], saved;

	if (!urs_regs_have(&walker->frame.regs, arch->fp) ||
	    fp < walker->min_sp || fp % arch->word_size ||
	    !read_word(walker, fp, &saved) ||
	    !make_caller_from_slot(walker, fp + arch->word_size, caller))
		return false;
	caller->regs.value[arch->fp] = saved;
	/* On arm64 the record may be anywhere in its frame. */
	if (arch->link != URS_NO_REG)
		caller->regs.valid &= ~BIT_ULL(arch->sp);
	return urs_guess_is_plausible(walker, &caller->frame);
}

/* The return address is still in its register, and no record repeats it. */
static bool by_link_register(struct urs_walker *walker,
			     struct urs_caller *caller)
{
	const struct urs_arch *arch = walker->frame.arch;
	const struct urs_regs *regs = &walker->frame.regs;
	u64 link = regs->value[arch->link] & walker->address_mask, recorded;

	if (!urs_regs_have(regs, arch->link) ||
	    (read_word(walker, regs->value[arch->fp] + 8, &recorded) &&
	     (recorded & walker->address_mask) == link) ||
	    !make_caller(walker, link, walker->min_sp, caller) ||
	    caller->frame.mapping == callee_of(walker)->mapping)
		return false;
	caller->regs.valid &= ~BIT_ULL(arch->sp);
	return has_called(walker, caller);
}

/* A function that has no frame yet, or has only pushed the frame pointer. */
static bool by_leaf_rule(struct urs_walker *walker, struct urs_caller *caller)
{
	const struct urs_arch *arch = walker->frame.arch;
	const struct urs_regs *regs = &walker->frame.regs;
	u64 sp = walker->min_sp, top;

	if (arch->link != URS_NO_REG)
		return by_link_register(walker, caller);
	if (!read_word(walker, sp, &top))
		return false;
	if (urs_regs_have(regs, arch->fp) && top == regs->value[arch->fp] &&
	    make_caller_from_slot(walker, sp + arch->word_size, caller))
		return urs_guess_is_plausible(walker, &caller->frame);
	if (!make_caller_from_slot(walker, sp, caller))
		return false;
	/* In JIT code called by JIT code, only the alignment is evidence. */
	if (caller->frame.kind == URS_FRAME_JIT)
		return !(caller->min_sp % CALL_ALIGNMENT);
	return has_called(walker, caller);
}

/*
 * Follows the tables from a candidate. It is probably stale if they lead to no
 * return address, or back into the JIT's code: that is a finished call from it.
 */
static bool survives_trial(struct urs_walker *walker, struct urs_caller caller)
{
	const struct urs_frame *callee = callee_of(walker);
	struct urs_frame_state state = walker->frame;

	for (int i = 0; i < MAX_TRIAL_FRAMES; i++) {
		struct urs_code_address code =
			urs_walk_code_address(walker, &caller.frame);
		const struct urs_row *row;
		enum urs_end end;

		if (caller.frame.kind == URS_FRAME_JIT)
			return callee->kind != URS_FRAME_JIT ||
			       code.ip - callee->ip + JIT_CODE_REACH >
				       2 * JIT_CODE_REACH;
		row = urs_cache_row(&walker->cache, &code);
		if (row->follows_no_call)
			return false;
		if (row->kind != URS_ROW_RULES || row->guessed ||
		    row->is_signal_frame)
			break;
		state.regs = caller.regs;
		end = urs_row_apply(row, &state, &caller.regs);
		if (end)
			return urs_end_is_lack_of_data(end);
		if (!urs_walk_locate(walker, URS_FRAME_RETURN, &caller))
			return false;
	}
	return true;
}

/* A function that saves the frame pointer pushes it first, whatever it uses it for. */
static void restore_frame_pointer(const struct urs_walker *walker,
				  struct urs_caller *caller)
{
	const struct urs_arch *arch = walker->frame.arch;
	u64 slot = caller->min_sp - 2ULL * arch->word_size, saved, word;

	if (slot < walker->min_sp || !read_word(walker, slot, &saved) ||
	    saved < caller->min_sp || !read_word(walker, saved, &word))
		return;
	caller->regs.value[arch->fp] = saved;
	caller->regs.valid |= BIT_ULL(arch->fp);
}

static bool is_candidate(struct urs_walker *walker, struct urs_caller *caller)
{
	const struct urs_mapping *mapping =
		&walker->space->mappings[caller->frame.mapping];

	restore_frame_pointer(walker, caller);
	if (caller->frame.kind != URS_FRAME_JIT)
		return has_called(walker, caller) &&
		       survives_trial(walker, *caller);
	/* On an executable stack, every pointer to the stack looks like JIT code. */
	return callee_of(walker)->kind == URS_FRAME_JIT &&
	       caller->min_sp - mapping->start >= mapping->end - mapping->start;
}

/* Takes the lowest word below @limit that could be the return address. */
static bool by_search(struct urs_walker *walker, u64 limit,
		      struct urs_caller *caller)
{
	const struct urs_arch *arch = walker->frame.arch;
	u64 slot = walker->min_sp, ip;

	for (int i = 0; i < MAX_SEARCH && read_word(walker, slot, &ip); i++) {
		slot += arch->word_size;
		if (slot >= limit)
			break;
		if (i && slot % arch->stack_alignment)
			continue;
		if (urs_space_find(walker->space, ip) &&
		    make_caller(walker, ip, slot, caller) &&
		    is_candidate(walker, caller))
			return true;
	}
	return false;
}

bool urs_guess_caller(struct urs_walker *walker, bool may_search,
		      struct urs_caller *caller)
{
	struct urs_caller nearer = {};

	may_search = may_search && walker->frame.arch->link == URS_NO_REG;
	if (urs_walk_is_interrupted(walker) && by_leaf_rule(walker, caller))
		return true;
	if (!by_frame_pointer(walker, caller))
		return may_search && by_search(walker, UINT64_MAX, caller);
	/* Code that keeps no frame pointer leaves an outer frame's in the register. */
	if (may_search && caller->frame.kind == URS_FRAME_FILE &&
	    !has_called(walker, caller) &&
	    by_search(walker, caller->min_sp, &nearer))
		*caller = nearer;
	return true;
}
