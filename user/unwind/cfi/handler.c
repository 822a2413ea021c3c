// SPDX-License-Identifier: GPL-2.0
/*
 * At the end of a throw, libgcc overwrites the registers saved in its frame with
 * the handler's, so the thrower's are lost. The frame also holds two of libgcc's
 * struct _Unwind_Context, its own and the handler's, and the second gives the
 * frame that it will return to.
 *
 * A context starts with the address at which each register is saved, in DWARF's
 * order. In both, the first is that of this frame's slot for the exception.
 */
#include "unwind/cfi/handler.h"

#define MAX_FRAME_SIZE (16 * KIB)
#define MAX_COLUMNS 128

/* Words of a context, after the registers. */
enum {
	CONTEXT_CFA,
	CONTEXT_IP,
	CONTEXT_FLAGS = 6,
	CONTEXT_ARGUMENTS_SIZE = 8,
	CONTEXT_BY_VALUE, /* a byte for each register that is no address */
};

struct contexts {
	const struct urs_frame_state *frame;
	u64 cfa;
	u64 first_word;
};

/* Missing memory reads as 0, which no context starts with. */
static u64 word_at(const struct urs_frame_state *frame, u64 address, u64 index)
{
	u8 size = frame->arch->word_size;
	u64 word;

	urs_memory_read(frame->state, address + index * size, size, &word);
	return word;
}

/* The next context above @address, or 0. */
static u64 next_context(const struct contexts *contexts, u64 address)
{
	while ((address += contexts->frame->arch->word_size) < contexts->cfa)
		if (word_at(contexts->frame, address, 0) ==
		    contexts->first_word)
			return address;
	return 0;
}

/* Its flags have the second highest bit, and at most the highest and the lowest. */
static bool is_context(const struct urs_frame_state *frame, u64 at, u32 columns)
{
	u64 highest = BIT_ULL(8 * frame->arch->word_size - 1);

	return (word_at(frame, at, columns + CONTEXT_FLAGS) & ~(highest | 1)) ==
	       highest / 2;
}

/* The number of registers depends on the target. The frame's own CFA ends them. */
static u32 count_columns(const struct contexts *contexts, u64 bottom)
{
	for (u64 at = bottom; (at = next_context(contexts, at));)
		for (u32 i = 1; i < MAX_COLUMNS; i++)
			if (word_at(contexts->frame, at, i) == contexts->cfa &&
			    is_context(contexts->frame, at, i))
				return i;
	return 0;
}

/* The one context that is not the frame's own, or 0. */
static u64 find_handler(const struct contexts *contexts, u64 bottom,
			u32 columns)
{
	u64 found = 0;

	for (u64 at = bottom; (at = next_context(contexts, at));) {
		if (!is_context(contexts->frame, at, columns) ||
		    word_at(contexts->frame, at, columns) == contexts->cfa)
			continue;
		if (found)
			return 0;
		found = at;
	}
	return found;
}

static void read_registers(const struct urs_frame_state *frame, u64 context,
			   u32 columns, struct urs_regs *regs)
{
	const struct urs_arch *arch = frame->arch;
	u64 rest = context + (u64)columns * arch->word_size;
	u64 flags = rest + (u64)CONTEXT_BY_VALUE * arch->word_size;

	*regs = frame->regs;
	regs->valid = BIT_ULL(arch->ip) | BIT_ULL(arch->sp);
	regs->value[arch->ip] = word_at(frame, rest, CONTEXT_IP);
	regs->value[arch->sp] = word_at(frame, rest, CONTEXT_CFA) +
				word_at(frame, rest, CONTEXT_ARGUMENTS_SIZE);
	for (u32 i = 0; i < urs_min(columns, arch->nr_columns); i++) {
		u8 reg = urs_arch_register(arch, i);
		u64 by_value;

		if (reg != URS_NO_REG && reg != arch->sp &&
		    (arch->preserved & BIT_ULL(reg)) &&
		    !urs_memory_read(frame->state, flags + i, 1, &by_value) &&
		    !by_value &&
		    !urs_memory_read(frame->state, word_at(frame, context, i),
				     arch->word_size, &regs->value[reg]))
			regs->valid |= BIT_ULL(reg);
	}
}

void urs_handler_adapt_row(const struct urs_arch *arch, struct urs_row *row)
{
	/* No call precedes a handler. */
	row->is_signal_frame = true;
	/* x86 loads the frame pointer last. Then all registers are the handler's. */
	if (arch->link == URS_NO_REG && row->cfa.reg != arch->fp)
		row->has_rule &= BIT_ULL(row->return_reg);
	else
		row->installs_handler = true;
}

enum urs_end urs_handler_regs(const struct urs_row *row,
			      const struct urs_frame_state *frame, u64 cfa,
			      struct urs_regs *handler)
{
	const struct urs_arch *arch = frame->arch;
	const struct urs_rule *slot = &row->rules[urs_arch_register(arch, 0)];
	struct contexts contexts = { frame, cfa, cfa + slot->value };
	u64 bottom = frame->regs.value[arch->sp] - arch->word_size, context;
	u32 columns;

	if (!urs_regs_have(&frame->regs, arch->sp) ||
	    cfa - bottom > MAX_FRAME_SIZE)
		return URS_END_EXCEPTION;
	columns = count_columns(&contexts, bottom);
	context = columns ? find_handler(&contexts, bottom, columns) : 0;
	if (!context)
		return URS_END_EXCEPTION;
	read_registers(frame, context, columns, handler);
	return 0;
}
