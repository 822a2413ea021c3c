/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_UNWIND_ROW_H
#define URS_UNWIND_ROW_H

#include "model/end.h"
#include "unwind/abi.h"

/* How to get the caller's value of one register. */
enum urs_rule_kind {
	URS_RULE_UNDEFINED,
	URS_RULE_SAVED, /* in memory at CFA + value */
	/* The same, but popped since: if that memory is gone, it is unchanged. */
	URS_RULE_POPPED,
	URS_RULE_CFA, /* is CFA + value */
	URS_RULE_REGISTER, /* is reg + value */
	URS_RULE_AT_REGISTER, /* in memory at reg + value */
	/* Here @value is the offset of a counted expression in the section. */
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
};

/*
 * How to get from one place in the code to its caller. CFI, Go's tables, known
 * stubs and the tracing of code all give their answer in this form.
 */
struct urs_row {
	u8 kind;
	u8 end; /* without rules, or if guessed: why the stack may end here */
	u8 return_reg;
	bool interrupts; /* the caller was interrupted, it made no call */
	bool planted; /* a return address that leads here follows no call */
	bool guessed;
	bool forks; /* a new thread starts here, if the system call gave 0 */
	u32 section_size;
	const u8 *section;
	struct urs_rule cfa; /* by a register or an expression */
	u64 ruled; /* the registers that have a rule: the rest are unchanged */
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
	return row->ruled & BIT_ULL(reg);
}

static inline void urs_row_set(struct urs_row *row, unsigned int reg,
			       enum urs_rule_kind kind, s32 value)
{
	row->ruled |= BIT_ULL(reg);
	row->rules[reg] = (struct urs_rule){ .kind = kind, .value = value };
}

static inline struct urs_rule urs_rule_register(u8 reg, s32 offset)
{
	return (struct urs_rule){ URS_RULE_REGISTER, reg, offset };
}

#endif
