// SPDX-License-Identifier: GPL-2.0
/* Callers of code that has no row and cannot be analyzed, such as JIT code. */
#include "unwind/walk.h"

/* How many words above the stack pointer the search looks at. */
#define MAX_SEARCH 512
/* JIT compilers align the stack so at every call, also on i386. */
#define CALL_ALIGNMENT 16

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
	enum urs_preceding preceding;

	return !urs_find_preceding(&code, &preceding) ||
	       preceding >= URS_AFTER_DIRECT_CALL ||
	       is_trampoline(walker, &code);
}

/* Stricter: the call must be readable, and able to reach this frame. */
static bool has_called(struct urs_walker *walker, const struct urs_frame *frame)
{
	const struct urs_frame *callee = urs_vec_last(&walker->frames.list);
	struct urs_code_address code = urs_walk_code_address(walker, frame);
	enum urs_preceding preceding;

	if (!urs_find_preceding(&code, &preceding))
		return false;
	if (preceding == URS_AFTER_DIRECT_CALL)
		return walker->space->mappings[callee->mapping].object;
	return preceding == URS_AFTER_COMPUTED_CALL ||
	       is_trampoline(walker, &code);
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
	    caller->frame.mapping ==
		    urs_vec_last(&walker->frames.list)->mapping)
		return false;
	caller->regs.valid &= ~BIT_ULL(arch->sp);
	return has_called(walker, &caller->frame);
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
	if (!walker->space->mappings[caller->frame.mapping].object)
		return !(caller->min_sp % CALL_ALIGNMENT);
	return has_called(walker, &caller->frame);
}

static bool by_search(struct urs_walker *walker, struct urs_caller *caller)
{
	const struct urs_arch *arch = walker->frame.arch;
	u64 slot = walker->min_sp, ip;

	for (int i = 0; i < MAX_SEARCH && read_word(walker, slot, &ip); i++) {
		slot += arch->word_size;
		if (i && slot % arch->stack_alignment)
			continue;
		if (urs_space_find(walker->space, ip) &&
		    make_caller(walker, ip, slot, caller) &&
		    has_called(walker, &caller->frame))
			return true;
	}
	return false;
}

bool urs_guess_caller(struct urs_walker *walker, bool may_search,
		      struct urs_caller *caller)
{
	const struct urs_frame *frame = urs_vec_last(&walker->frames.list);
	bool is_leaf = !(frame->flags & URS_FRAME_RETURN) ||
		       walker->frames.list.count == 1;

	return (is_leaf && by_leaf_rule(walker, caller)) ||
	       by_frame_pointer(walker, caller) ||
	       (may_search && walker->frame.arch->link == URS_NO_REG &&
		by_search(walker, caller));
}
