// SPDX-License-Identifier: GPL-2.0
#include "unwind/cfi/expression.h"

#include <dwarf.h>

struct evaluation {
	const struct urs_frame_state *frame;
	const u8 *start;
	struct urs_cursor code;
	enum urs_end error; /* the first one */
	unsigned int depth;
	u64 stack[URS_EXPRESSION_MAX_DEPTH];
};

static u64 fail(struct evaluation *run, enum urs_end error)
{
	if (!run->error)
		run->error = error;
	return 0;
}

static void push(struct evaluation *run, u64 value)
{
	if (run->depth == ARRAY_SIZE(run->stack))
		fail(run, URS_END_BAD_UNWIND_INFO);
	else
		run->stack[run->depth++] = value & run->frame->arch->word_mask;
}

static u64 peek(struct evaluation *run, unsigned int index)
{
	if (index >= run->depth)
		return fail(run, URS_END_BAD_UNWIND_INFO);
	return run->stack[run->depth - 1 - index];
}

static u64 pop(struct evaluation *run)
{
	u64 value = peek(run, 0);

	if (run->depth)
		run->depth--;
	return value;
}

static s64 as_signed(const struct evaluation *run, u64 value)
{
	return run->frame->arch->word_size == 4 ? (s32)value : (s64)value;
}

static void push_register(struct evaluation *run, u64 column)
{
	const struct urs_regs *regs = &run->frame->regs;
	u8 reg = urs_arch_register(run->frame->arch, column);
	s64 offset = urs_cursor_sleb(&run->code);

	if (reg == URS_NO_REG || !urs_regs_have(regs, reg))
		fail(run, URS_END_UNKNOWN_REGISTER);
	else
		push(run, regs->value[reg] + offset);
}

static void dereference(struct evaluation *run, unsigned int size)
{
	u64 value = 0;

	if (!size || size > run->frame->arch->word_size)
		fail(run, URS_END_BAD_UNWIND_INFO);
	else
		fail(run, urs_memory_read(run->frame->state, pop(run), size,
					  &value));
	push(run, value);
}

static void branch(struct evaluation *run, bool taken)
{
	s16 distance = (s16)urs_cursor_u16(&run->code);
	s64 to = run->code.at - run->start + distance;

	if (!taken)
		return;
	if (to < 0 || to > run->code.end - run->start)
		fail(run, URS_END_BAD_UNWIND_INFO);
	else
		run->code.at = run->start + to;
}

/* Moves the top of the stack below the next @count - 1 entries. */
static void rotate(struct evaluation *run, unsigned int count)
{
	u64 top = peek(run, 0), *lowest;

	peek(run, count - 1);
	if (run->error)
		return;
	lowest = &run->stack[run->depth - count];
	memmove(lowest + 1, lowest, (count - 1) * sizeof(*lowest));
	*lowest = top;
}

static u64 apply_binary(struct evaluation *run, u8 op)
{
	u64 right = pop(run), left = pop(run);
	s64 a = as_signed(run, left), b = as_signed(run, right);

	switch (op) {
	case DW_OP_and:
		return left & right;
	case DW_OP_or:
		return left | right;
	case DW_OP_xor:
		return left ^ right;
	case DW_OP_plus:
		return left + right;
	case DW_OP_minus:
		return left - right;
	case DW_OP_mul:
		return left * right;
	case DW_OP_div:
		if (!b)
			break;
		return b == -1 ? -left : (u64)(a / b);
	case DW_OP_mod:
		if (!right)
			break;
		return left % right;
	case DW_OP_shl:
		return right < 64 ? left << right : 0;
	case DW_OP_shr:
		return right < 64 ? left >> right : 0;
	case DW_OP_shra:
		return a >> urs_min(right, 63);
	case DW_OP_eq:
		return a == b;
	case DW_OP_ne:
		return a != b;
	case DW_OP_ge:
		return a >= b;
	case DW_OP_gt:
		return a > b;
	case DW_OP_le:
		return a <= b;
	case DW_OP_lt:
		return a < b;
	}
	return fail(run, URS_END_BAD_UNWIND_INFO);
}

/* The operations that give one value. */
static u64 compute(struct evaluation *run, u8 op)
{
	struct urs_cursor *code = &run->code;
	u64 top;

	switch (op) {
	case DW_OP_lit0 ... DW_OP_lit31:
		return op - DW_OP_lit0;
	case DW_OP_const1u:
		return urs_cursor_u8(code);
	case DW_OP_const1s:
		return (s8)urs_cursor_u8(code);
	case DW_OP_const2u:
		return urs_cursor_u16(code);
	case DW_OP_const2s:
		return (s16)urs_cursor_u16(code);
	case DW_OP_const4u:
		return urs_cursor_u32(code);
	case DW_OP_const4s:
		return (s32)urs_cursor_u32(code);
	case DW_OP_const8u:
	case DW_OP_const8s:
		return urs_cursor_u64(code);
	case DW_OP_constu:
		return urs_cursor_uleb(code);
	case DW_OP_consts:
		return urs_cursor_sleb(code);
	case DW_OP_dup:
		return peek(run, 0);
	case DW_OP_over:
		return peek(run, 1);
	case DW_OP_pick:
		return peek(run, urs_cursor_u8(code));
	case DW_OP_abs:
		top = pop(run);
		return as_signed(run, top) < 0 ? -top : top;
	case DW_OP_neg:
		return -pop(run);
	case DW_OP_not:
		return ~pop(run);
	case DW_OP_plus_uconst:
		return pop(run) + urs_cursor_uleb(code);
	default:
		return apply_binary(run, op);
	}
}

static void execute(struct evaluation *run, u8 op)
{
	switch (op) {
	case DW_OP_breg0 ... DW_OP_breg31:
		push_register(run, op - DW_OP_breg0);
		break;
	case DW_OP_bregx:
		push_register(run, urs_cursor_uleb(&run->code));
		break;
	case DW_OP_deref:
		dereference(run, run->frame->arch->word_size);
		break;
	case DW_OP_deref_size:
		dereference(run, urs_cursor_u8(&run->code));
		break;
	case DW_OP_drop:
		pop(run);
		break;
	case DW_OP_swap:
		rotate(run, 2);
		break;
	case DW_OP_rot:
		rotate(run, 3);
		break;
	case DW_OP_skip:
		branch(run, true);
		break;
	case DW_OP_bra:
		branch(run, pop(run));
		break;
	case DW_OP_nop:
		break;
	default:
		push(run, compute(run, op));
	}
}

enum urs_end urs_expression_evaluate(const struct urs_frame_state *frame,
				     struct urs_cursor code, const u64 *first,
				     u64 *result)
{
	unsigned int steps = 0;
	struct evaluation run;

	run.frame = frame;
	run.start = code.at;
	run.code = code;
	run.error = 0;
	run.depth = 0;
	if (first)
		push(&run, *first);
	while (!run.error && urs_cursor_left(&run.code)) {
		if (++steps > URS_EXPRESSION_MAX_STEPS)
			fail(&run, URS_END_BAD_UNWIND_INFO);
		execute(&run, urs_cursor_u8(&run.code));
	}
	*result = pop(&run);
	return run.code.failed ? URS_END_BAD_UNWIND_INFO : run.error;
}
