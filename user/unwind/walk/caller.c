// SPDX-License-Identifier: GPL-2.0
/* Finds one caller, with every register: the slow path of the walk. */
#include "unwind/cfi/apply.h"
#include "unwind/walk/walk.h"

/* How often a walk may go down in memory, as it does between stacks. */
#define MAX_STACK_SWITCHES 64
#define MAX_SKIPPED_BYTES (4 * KIB)
/* More than a signal frame, or the gap that realigning a stack leaves. */
#define SAME_STACK_REACH (32 * KIB)

/* A function that has made a call has a frame, unless its caller is in a register. */
static bool may_be_frameless(const struct urs_walker *walker)
{
	u8 link = walker->frame.arch->link;

	return urs_walk_is_interrupted(walker) ||
	       (link != URS_NO_REG && urs_regs_have(&walker->frame.regs, link));
}

/* A stack grows down, but hand-written CFI may lead to another stack. */
static bool makes_progress(struct urs_walker *walker, const struct urs_row *row,
			   u64 sp)
{
	const struct urs_arch *arch = walker->frame.arch;

	if (sp > walker->min_sp ||
	    (sp == walker->min_sp && may_be_frameless(walker)))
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
	       (arch->link != URS_NO_REG || !urs_walk_is_interrupted(walker));
}

/* Whether the row takes the CFA or the stack pointer from memory. */
static bool may_switch_stacks(const struct urs_arch *arch,
			      const struct urs_row *row)
{
	return row->cfa.kind != URS_RULE_REGISTER || urs_row_has(row, arch->sp);
}

/*
 * Memory past the end of a window is blamed on the window's size. That is
 * wrong if a rule has jumped there from far below the end.
 */
static enum urs_end explain_missing_memory(const struct urs_walker *walker,
					   const struct urs_row *row,
					   enum urs_end end)
{
	const struct urs_user_state *state = walker->frame.state;
	u64 sp = walker->switched_from;

	if (end != URS_END_STACK_CUT && end != URS_END_TOP_UNKNOWN &&
	    end != URS_END_STACK_HOLE)
		return end;
	if (may_switch_stacks(walker->frame.arch, row) && !row->is_signal_frame)
		sp = walker->min_sp;
	for (u32 i = 0; sp && i < state->nr_windows; i++) {
		const struct urs_window *window = &state->windows[i];

		if (sp - window->start < window->size && !window->nr_holes &&
		    (sp == walker->switched_from ||
		     window->start + window->size - sp > SAME_STACK_REACH))
			return URS_END_OTHER_STACK;
	}
	return end;
}

static enum urs_end locate_caller(struct urs_walker *walker,
				  const struct urs_row *row,
				  struct urs_caller *caller)
{
	u32 flags = (row->is_signal_frame ? 0 : URS_FRAME_RETURN) |
		    (row->guessed ? URS_FRAME_GUESSED : 0);
	u64 ip = caller->regs.value[walker->frame.arch->ip] &
		 walker->address_mask;
	bool is_probed = !row->is_signal_frame &&
			 urs_walk_is_probe_trampoline(walker, ip);

	if (!is_probed && urs_walk_locate(walker, flags, caller))
		return URS_FOUND;
	if (urs_walk_undo_probe(walker, &caller->regs) &&
	    urs_walk_locate(walker, flags, caller))
		return URS_FOUND;
	return is_probed ? URS_END_RETURN_PROBE : URS_END_NO_MAPPING;
}

/* Returns URS_FOUND or why the stack ends. May evict @row from the cache. */
static enum urs_end follow_row(struct urs_walker *walker,
			       const struct urs_row *row,
			       struct urs_caller *caller)
{
	const struct urs_arch *arch = walker->frame.arch;
	enum urs_end end;

	if (row->kind == URS_ROW_ROOT)
		return URS_END_ROOT;
	if (row->kind != URS_ROW_RULES)
		return row->end;
	end = urs_row_apply(row, &walker->frame, &caller->regs);
	if (end)
		return explain_missing_memory(walker, row, end);
	if (!row->guessed && !row->is_signal_frame &&
	    has_null_caller(walker, &caller->regs))
		return URS_END_ROOT;
	caller->min_sp = caller->regs.value[arch->sp];
	caller->is_unproved = row->guessed && !row->proved;
	caller->has_switched = may_switch_stacks(arch, row) &&
			       caller->min_sp - walker->min_sp >
				       SAME_STACK_REACH;
	if (!makes_progress(walker, row, caller->min_sp))
		return URS_END_BAD_FRAME;
	end = locate_caller(walker, row, caller);
	if (end == URS_FOUND && row->guessed &&
	    !urs_guess_is_plausible(walker, &caller->frame))
		return URS_END_BAD_FRAME;
	return end;
}

/* Whether @row leads to the same return address as @caller, in the same slot. */
static bool confirms(const struct urs_walker *walker, const struct urs_row *row,
		     const struct urs_caller *caller)
{
	const struct urs_arch *arch = walker->frame.arch;
	struct urs_regs regs;

	return row->kind == URS_ROW_RULES &&
	       !urs_row_apply(row, &walker->frame, &regs) &&
	       regs.value[arch->sp] == caller->min_sp &&
	       (regs.value[arch->ip] & walker->address_mask) ==
		       caller->frame.ip;
}

/*
 * A direct call names the function's entry. It proves a guess if analysis from
 * that entry leads back to the same return address, in the same slot.
 */
static bool is_proved_by_call(struct urs_walker *walker,
			      const struct urs_code_address *code,
			      const struct urs_caller *caller)
{
	struct urs_code_address call =
		urs_walk_code_address(walker, &caller->frame);
	const struct urs_call_site *site;
	const struct urs_row *row;

	if (call.mapping != code->mapping || walker->first_unproved)
		return false;
	site = urs_cache_call_site(&walker->cache, &call, false);
	if (site->preceding != URS_AFTER_DIRECT_CALL)
		return false;
	row = urs_cache_row_from_entry(&walker->cache, code,
				       call.ip + site->target);
	return confirms(walker, row, caller);
}

static enum urs_end follow_analysis(struct urs_walker *walker,
				    const struct urs_code_address *code,
				    const struct urs_row *row,
				    struct urs_caller *caller)
{
	enum urs_end end = follow_row(walker, row, caller);

	if (end == URS_FOUND && caller->is_unproved &&
	    is_proved_by_call(walker, code, caller))
		caller->is_unproved = false;
	return end;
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

/* Whether the failure of an analysed row leaves nothing for a guess to find. */
static bool is_conclusive(const struct urs_walker *walker, bool proved,
			  enum urs_end end)
{
	/* A second walk, without steps, will have the register. */
	if (end == URS_END_UNKNOWN_REGISTER)
		return walker->dropped_registers;
	if (end == URS_END_OTHER_STACK)
		return proved;
	return urs_end_is_lack_of_data(end) && end != URS_END_RED_ZONE;
}

static enum urs_end follow_guess(struct urs_walker *walker,
				 const struct urs_code_address *code,
				 const struct urs_row *row,
				 struct urs_caller *caller)
{
	const struct urs_regs *regs = &walker->frame.regs;
	bool in_clone = row->in_clone && urs_walk_is_interrupted(walker);
	enum urs_end missing = row->end;
	bool has_rules = row->kind == URS_ROW_RULES, proved = row->proved;
	enum urs_end end;

	end = follow_analysis(walker, code, row, caller);
	/* clone()'s caller has just used its stack, but a new one may be untouched. */
	if (in_clone && end == URS_END_STACK_HOLE &&
	    walker->frame.state->nr_windows)
		return URS_END_ROOT;
	if (end == URS_FOUND || end == URS_END_ROOT ||
	    (has_rules && is_conclusive(walker, proved, end)))
		return end;
	/* Inside clone() the result is unknown, but only a new stack has no caller. */
	if (in_clone && !urs_regs_have(regs, walker->frame.arch->result))
		return URS_END_ROOT;
	if (urs_guess_caller(walker, missing == URS_END_NO_UNWIND_INFO, caller))
		return URS_FOUND;
	return end == URS_END_RED_ZONE ? end : missing;
}

static bool follows_no_call(struct urs_walker *walker,
			    const struct urs_frame *frame)
{
	struct urs_code_address code = urs_walk_code_address(walker, frame);

	return code.is_return &&
	       urs_cache_row(&walker->cache, &code)->follows_no_call;
}

/*
 * Hand-written CFI is sometimes wrong, or reads the red zone, which perf does
 * not copy. The code is then treated as if it had none. If that finds nothing,
 * a caller that made no call is kept as a guess.
 */
static enum urs_end follow_cfi(struct urs_walker *walker,
			       const struct urs_code_address *code,
			       const struct urs_row *row,
			       struct urs_caller *caller)
{
	bool is_signal_frame = row->is_signal_frame;
	enum urs_end end = follow_row(walker, row, caller), second;
	bool may_guess = end == URS_END_NO_MAPPING ||
			 end == URS_END_BAD_FRAME || end == URS_END_RED_ZONE;
	struct urs_caller other;

	if (end == URS_FOUND && !follows_no_call(walker, &caller->frame))
		return end;
	if (end == URS_END_ROOT || is_signal_frame ||
	    (urs_end_is_lack_of_data(end) && !may_guess))
		return end;
	walker->guess_reason = end == URS_FOUND ? URS_END_BAD_FRAME : end;
	other = (struct urs_caller){};
	row = urs_cache_analyzed_row(&walker->cache, code);
	/* Coroutine libraries end a stack with a return address of 0. */
	if (end == URS_END_NO_MAPPING && confirms(walker, row, caller))
		return caller->frame.ip ? end : URS_END_ROOT;
	second = may_guess ? follow_guess(walker, code, row, &other) :
			     follow_analysis(walker, code, row, &other);
	if (second == URS_FOUND || second == URS_END_ROOT) {
		*caller = other;
		return second;
	}
	caller->frame.flags |= URS_FRAME_GUESSED;
	caller->is_unproved = true;
	return end;
}

static enum urs_end follow_runtime(struct urs_walker *walker,
				   const struct urs_row *row,
				   struct urs_caller *caller)
{
	const struct urs_runtime_file *file = row->runtime;
	struct urs_runtime_step step = {
		.address = row->address,
		.frames = &walker->frames,
		.state = &walker->frame,
	};

	file->runtime->switch_stack(file, &step);
	/* The runtime has checked the other stack, which may lie anywhere. */
	if (step.row.kind == URS_ROW_RULES) {
		walker->min_sp = 0;
		walker->stack_switches++;
	}
	return follow_row(walker, &step.row, caller);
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
	row.proved = false;
	if (urs_regs_have(regs, arch->fp) && urs_row_has(&row, arch->fp) &&
	    record->kind == URS_RULE_SAVED &&
	    try_stack_pointer(walker, &row,
			      regs->value[arch->fp] - record->value -
				      row.cfa.value,
			      caller) == URS_FOUND)
		return URS_FOUND;
	for (u64 skipped = 0;
	     skipped < MAX_SKIPPED_BYTES && !urs_end_is_lack_of_data(end);
	     skipped += arch->stack_alignment) {
		end = try_stack_pointer(walker, &row, walker->min_sp + skipped,
					caller);
		if (end == URS_FOUND)
			return URS_FOUND;
	}
	return URS_END_UNKNOWN_REGISTER;
}

static bool lacks_sp(const struct urs_walker *walker, const struct urs_row *row)
{
	return walker->first_unproved && row->kind == URS_ROW_RULES &&
	       walker->frame.arch->link != URS_NO_REG &&
	       row->cfa.kind == URS_RULE_REGISTER &&
	       row->cfa.reg == walker->frame.arch->sp &&
	       !urs_regs_have(&walker->frame.regs, walker->frame.arch->sp);
}

enum urs_end urs_walk_find_caller(struct urs_walker *walker,
				  struct urs_caller *caller)
{
	struct urs_frame *frame = urs_vec_last(&walker->frames.list);
	struct urs_code_address code = urs_walk_code_address(walker, frame);
	const struct urs_row *row = urs_cache_row(&walker->cache, &code);

	/* Steps have not checked this frame, so ask for a walk without them. */
	if (row->follows_no_call && walker->frames.list.count > 1 &&
	    !(frame->flags & URS_FRAME_GUESSED) && walker->dropped_registers)
		return URS_END_UNKNOWN_REGISTER;
	if (row->kind == URS_ROW_RUNTIME)
		return follow_runtime(walker, row, caller);
	if (row->is_trampoline && walker->frames.list.count > 1)
		frame->flags &= ~URS_FRAME_RETURN;
	if (row->in_clone && urs_walk_is_interrupted(walker) &&
	    is_new_thread(walker))
		return URS_END_ROOT;
	walker->guess_reason = row->end;
	if (lacks_sp(walker, row))
		return follow_without_sp(walker, *row, caller);
	if (row->kind == URS_ROW_MISSING || row->guessed)
		return follow_guess(walker, &code, row, caller);
	return follow_cfi(walker, &code, row, caller);
}
