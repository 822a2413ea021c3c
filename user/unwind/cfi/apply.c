// SPDX-License-Identifier: GPL-2.0
#include "unwind/cfi/apply.h"

#include "unwind/cfi/handler.h"

static enum urs_end evaluate(const struct urs_row *row,
			     const struct urs_frame_state *frame, s32 offset,
			     const u64 *cfa, u64 *value)
{
	struct urs_cursor in = urs_cursor_over(row->section, row->section_size);
	const void *code;
	u64 size;

	urs_cursor_take(&in, offset);
	size = urs_cursor_uleb(&in);
	code = urs_cursor_take(&in, size);
	if (in.failed)
		return URS_END_BAD_UNWIND_INFO;
	return urs_expression_evaluate(frame, urs_cursor_over(code, size), cfa,
				       value);
}

static enum urs_end add_to_register(const struct urs_frame_state *frame, u8 reg,
				    s64 offset, u64 *value)
{
	if (reg == URS_NO_REG || !urs_regs_have(&frame->regs, reg))
		return URS_END_UNKNOWN_REGISTER;
	*value = (frame->regs.value[reg] + offset) & frame->arch->word_mask;
	return 0;
}

static enum urs_end load(const struct urs_frame_state *frame, u64 address,
			 u64 *value)
{
	return urs_memory_read(frame->state, address & frame->arch->word_mask,
			       frame->arch->word_size, value);
}

static enum urs_end load_at_register(const struct urs_frame_state *frame,
				     const struct urs_rule *rule, u64 *value)
{
	enum urs_end end =
		add_to_register(frame, rule->reg, rule->value, value);

	return end ? end : load(frame, *value, value);
}

static enum urs_end find_cfa(const struct urs_row *row,
			     const struct urs_frame_state *frame, u64 *cfa)
{
	const struct urs_arch *arch = frame->arch;

	if (row->cfa.kind == URS_RULE_EXPRESSION)
		return evaluate(row, frame, row->cfa.value, NULL, cfa);
	if (row->cfa.kind == URS_RULE_AT_REGISTER) {
		enum urs_end end = load_at_register(frame, &row->cfa, cfa);

		*cfa = (*cfa + row->cfa_addend) & arch->word_mask;
		return end;
	}
	/*
	 * On arm64 a step by frame pointer leaves the stack pointer unknown.
	 * The frame pointer points to where this row saves it, which gives the CFA.
	 */
	if (row->cfa.reg == arch->sp &&
	    !urs_regs_have(&frame->regs, arch->sp) &&
	    urs_row_has(row, arch->fp) &&
	    row->rules[arch->fp].kind == URS_RULE_SAVED)
		return add_to_register(frame, arch->fp,
				       -(s64)row->rules[arch->fp].value, cfa);
	return add_to_register(frame, row->cfa.reg, row->cfa.value, cfa);
}

static enum urs_end apply_rule(const struct urs_row *row, u8 reg,
			       const struct urs_frame_state *frame, u64 cfa,
			       u64 *value)
{
	const struct urs_rule *rule = &row->rules[reg];
	enum urs_end end;

	switch (rule->kind) {
	case URS_RULE_SAVED:
		return load(frame, cfa + rule->value, value);
	case URS_RULE_POPPED:
		end = load(frame, cfa + rule->value, value);
		return end ? add_to_register(frame, reg, 0, value) : 0;
	case URS_RULE_CFA:
		*value = (cfa + rule->value) & frame->arch->word_mask;
		return 0;
	case URS_RULE_REGISTER:
		return add_to_register(frame, rule->reg, rule->value, value);
	case URS_RULE_AT_REGISTER:
		return load_at_register(frame, rule, value);
	case URS_RULE_SAVED_EXPRESSION:
		end = evaluate(row, frame, rule->value, &cfa, value);
		return end ? end : load(frame, *value, value);
	case URS_RULE_EXPRESSION:
		return evaluate(row, frame, rule->value, &cfa, value);
	default:
		return URS_END_UNKNOWN_REGISTER;
	}
}

enum urs_end urs_row_apply(const struct urs_row *row,
			   const struct urs_frame_state *frame,
			   struct urs_regs *caller)
{
	const struct urs_arch *arch = frame->arch;
	u64 cfa = 0;
	enum urs_end end = find_cfa(row, frame, &cfa);

	if (end)
		return end;
	if (row->installs_handler)
		return urs_handler_regs(row, frame, cfa, caller);
	*caller = frame->regs;
	caller->value[arch->sp] = cfa;
	caller->valid |= BIT_ULL(arch->sp);
	urs_for_each_reg(reg, row->has_rule) {
		end = apply_rule(row, reg, frame, cfa, &caller->value[reg]);
		if (end && (reg == arch->sp || reg == row->return_reg))
			return end;
		caller->valid &= ~BIT_ULL(reg);
		caller->valid |= end ? 0 : BIT_ULL(reg);
	}
	if (!urs_regs_have(caller, row->return_reg))
		return URS_END_UNKNOWN_REGISTER;
	caller->value[arch->ip] = caller->value[row->return_reg];
	caller->valid &= ~BIT_ULL(row->return_reg);
	caller->valid |= BIT_ULL(arch->ip);
	return 0;
}
