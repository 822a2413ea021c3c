/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_UNWIND_ROW_H
#define URS_UNWIND_ROW_H

#include "model/end.h"
#include "model/machine.h"

#define URS_NO_REG 0xff

struct urs_runtime_file;

/* Declares @reg, the number of each bit that is set in @mask. */
#define urs_for_each_reg(reg, mask)                           \
	for (u64 left_ = (mask), reg;                         \
	     left_ && ((reg) = __builtin_ctzll(left_), true); \
	     left_ &= left_ - 1)

/* How to get the caller's value of one register. */
enum urs_rule_kind {
	URS_RULE_UNDEFINED,
	URS_RULE_SAVED, /* in memory at CFA + value */
	/* As SAVED, but already popped: unchanged if its slot was not copied. */
	URS_RULE_POPPED,
	URS_RULE_CFA, /* is CFA + value */
	URS_RULE_REGISTER, /* is reg + value */
	URS_RULE_AT_REGISTER, /* in memory at reg + value */
	/* Here @value is the offset of a DWARF expression in the CFI section. */
	URS_RULE_SAVED_EXPRESSION,
	URS_RULE_EXPRESSION,
};

struct urs_rule {
	u8 kind;
	u8 reg;
	s32 value;
};

enum urs_row_kind {
	URS_ROW_MISSING,
	URS_ROW_RULES,
	URS_ROW_ROOT,
	URS_ROW_RUNTIME, /* depends on the sample: ask the runtime */
};

/*
 * The rules that give the caller's registers at one code address: a row of
 * DWARF's unwind table. Every source of unwind rules answers in this form.
 */
struct urs_row {
	u8 kind;
	u8 end; /* the end reason, if a missing or guessed row gives no caller */
	u8 return_reg;
	bool is_signal_frame; /* the caller was interrupted and made no call */
	bool is_trampoline; /* a return address that leads here follows no call */
	bool follows_no_call; /* so the address may be no return address at all */
	bool guessed; /* from instruction analysis */
	bool proved; /* the analysis rests on no assumption that could be false */
	bool in_clone; /* after clone(), where a new thread has no caller */
	bool installs_handler; /* libgcc is overwriting the saved registers */
	const struct urs_runtime_file
		*runtime; /* these two for URS_ROW_RUNTIME */
	u64 address;
	u32 section_size;
	const u8 *section;
	struct urs_rule cfa; /* by a register or an expression */
	s32 cfa_addend; /* added to a CFA that is URS_RULE_AT_REGISTER */
	u64 has_rule; /* the registers that have a rule: the rest are unchanged */
	struct urs_rule rules[URS_REGS_MAX];
};

static inline void urs_row_init(struct urs_row *row, enum urs_row_kind kind)
{
	__builtin_memset(row, 0, offsetof(struct urs_row, rules));
	row->kind = kind;
	row->end = URS_END_NO_UNWIND_INFO;
}

static inline bool urs_row_has(const struct urs_row *row, unsigned int reg)
{
	return row->has_rule & BIT_ULL(reg);
}

static inline void urs_row_set(struct urs_row *row, unsigned int reg,
			       enum urs_rule_kind kind, s32 value)
{
	row->has_rule |= BIT_ULL(reg);
	row->rules[reg] = (struct urs_rule){ .kind = kind, .value = value };
}

static inline struct urs_rule urs_rule_register(u8 reg, s32 offset)
{
	return (struct urs_rule){ URS_RULE_REGISTER, reg, offset };
}

#endif
