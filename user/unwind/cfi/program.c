// SPDX-License-Identifier: GPL-2.0
/*
 * Runs the program of an FDE. dwarf_cfi_addrframe() does the same, but it
 * allocates as it goes, and keeps every FDE that it has seen.
 */
#include <dwarf.h>
#include <errno.h>

#include "unwind/cfi/cfi.h"

#define PRIMARY_MASK 0xc0

struct interpreter {
	const struct urs_cfi *cfi;
	const struct urs_fde *fde;
	struct urs_cursor code;
	u64 distance; /* from the current location to the target */
	u64 target;
	bool at_target;
	struct urs_row *row;
	const struct urs_row *initial; /* NULL inside the CIE */
	unsigned int nr_states;
	struct urs_row states[URS_CFI_MAX_STATES];
};

static void advance(struct interpreter *run, u64 delta)
{
	delta *= run->fde->code_factor;
	if (delta > run->distance)
		run->at_target = true;
	else
		run->distance -= delta;
}

static void set_location(struct interpreter *run)
{
	u64 to = urs_cfi_read_pointer(run->cfi, &run->code, run->fde->encoding);

	run->at_target = to > run->target;
	run->distance = run->target - to;
}

static s32 narrow(struct interpreter *run, u64 value)
{
	if (run->cfi->arch->word_size == 8 && (s64)value != (s32)value)
		urs_cursor_fail(&run->code);
	return (s32)value;
}

static s32 factored(struct interpreter *run, u64 value)
{
	return narrow(run, value * run->fde->data_factor);
}

static s32 read_offset(struct interpreter *run)
{
	return factored(run, urs_cursor_uleb(&run->code));
}

static s32 read_signed_offset(struct interpreter *run)
{
	return factored(run, urs_cursor_sleb(&run->code));
}

static u8 read_register(struct interpreter *run)
{
	return urs_arch_register(run->cfi->arch, urs_cursor_uleb(&run->code));
}

static s32 read_expression(struct interpreter *run)
{
	s32 offset = (s32)(run->code.at - run->cfi->section.start);

	urs_cursor_take(&run->code, urs_cursor_uleb(&run->code));
	return offset;
}

/* Rules for registers that samples lack, such as vectors, are dropped. */
static void set_rule(struct interpreter *run, u8 reg, enum urs_rule_kind kind,
		     s32 value)
{
	if (reg != URS_NO_REG)
		urs_row_set(run->row, reg, kind, value);
}

static void restore_rule(struct interpreter *run, u8 reg,
			 const struct urs_row *from)
{
	if (reg == URS_NO_REG)
		return;
	run->row->has_rule &= ~BIT_ULL(reg);
	if (from && urs_row_has(from, reg)) {
		run->row->has_rule |= BIT_ULL(reg);
		run->row->rules[reg] = from->rules[reg];
	}
}

/*
 * On x86, compilers keep a register's rule after the register is popped.
 * The slot then lies below the stack pointer, which perf does not copy.
 */
static void mark_popped(struct urs_row *row, s64 old_depth)
{
	urs_for_each_reg(reg, row->has_rule & ~BIT_ULL(row->return_reg)) {
		struct urs_rule *rule = &row->rules[reg];
		s64 depth = -(s64)rule->value;

		if (rule->kind == URS_RULE_SAVED && depth > row->cfa.value &&
		    depth <= old_depth)
			rule->kind = URS_RULE_POPPED;
	}
}

static void set_cfa(struct interpreter *run, u8 reg, s32 offset)
{
	u8 sp = run->cfi->arch->sp;
	struct urs_rule old = run->row->cfa;

	run->row->cfa = urs_rule_register(reg, offset);
	if (reg == sp && (old.reg != sp || old.value > offset))
		mark_popped(run->row, old.reg == sp ? old.value : INT32_MAX);
}

static void set_cfa_expression(struct interpreter *run)
{
	run->row->cfa = (struct urs_rule){ URS_RULE_EXPRESSION, URS_NO_REG,
					   read_expression(run) };
}

/* After an expression, hand-written CFI sets the register and then the offset. */
static void set_cfa_register(struct interpreter *run, u8 reg)
{
	const struct urs_rule *cfa = &run->row->cfa;

	set_cfa(run, reg, cfa->kind == URS_RULE_REGISTER ? cfa->value : 0);
}

static void set_cfa_offset(struct interpreter *run, s32 offset)
{
	if (run->row->cfa.kind == URS_RULE_REGISTER)
		set_cfa(run, run->row->cfa.reg, offset);
}

static void remember_state(struct interpreter *run)
{
	if (run->nr_states == ARRAY_SIZE(run->states))
		urs_cursor_fail(&run->code);
	else
		run->states[run->nr_states++] = *run->row;
}

static void restore_state(struct interpreter *run)
{
	if (run->nr_states)
		*run->row = run->states[--run->nr_states];
	else
		urs_cursor_fail(&run->code);
}

/* The instructions whose first operand is a register. */
static void execute_for_register(struct interpreter *run, u8 op, u8 reg)
{
	u8 from;

	switch (op) {
	case DW_CFA_offset_extended:
		set_rule(run, reg, URS_RULE_SAVED, read_offset(run));
		break;
	case DW_CFA_offset_extended_sf:
		set_rule(run, reg, URS_RULE_SAVED, read_signed_offset(run));
		break;
	case DW_CFA_GNU_negative_offset_extended:
		set_rule(run, reg, URS_RULE_SAVED,
			 factored(run, -urs_cursor_uleb(&run->code)));
		break;
	case DW_CFA_val_offset:
		set_rule(run, reg, URS_RULE_CFA, read_offset(run));
		break;
	case DW_CFA_val_offset_sf:
		set_rule(run, reg, URS_RULE_CFA, read_signed_offset(run));
		break;
	case DW_CFA_expression:
		set_rule(run, reg, URS_RULE_SAVED_EXPRESSION,
			 read_expression(run));
		break;
	case DW_CFA_val_expression:
		set_rule(run, reg, URS_RULE_EXPRESSION, read_expression(run));
		break;
	case DW_CFA_register:
		from = read_register(run);
		set_rule(run, reg, URS_RULE_REGISTER, 0);
		if (reg != URS_NO_REG)
			run->row->rules[reg].reg = from;
		break;
	case DW_CFA_undefined:
		set_rule(run, reg, URS_RULE_UNDEFINED, 0);
		break;
	case DW_CFA_same_value:
		restore_rule(run, reg, NULL);
		break;
	case DW_CFA_restore_extended:
		restore_rule(run, reg, run->initial);
		break;
	case DW_CFA_def_cfa:
		set_cfa(run, reg, narrow(run, urs_cursor_uleb(&run->code)));
		break;
	case DW_CFA_def_cfa_sf:
		set_cfa(run, reg, read_signed_offset(run));
		break;
	case DW_CFA_def_cfa_register:
		set_cfa_register(run, reg);
		break;
	default:
		urs_cursor_fail(&run->code);
	}
}

static void execute_extended(struct interpreter *run, u8 op)
{
	switch (op) {
	case DW_CFA_nop:
	case DW_CFA_AARCH64_negate_ra_state: /* signatures are always stripped */
		break;
	case DW_CFA_GNU_args_size:
		urs_cursor_uleb(&run->code);
		break;
	case DW_CFA_set_loc:
		set_location(run);
		break;
	case DW_CFA_advance_loc1:
		advance(run, urs_cursor_u8(&run->code));
		break;
	case DW_CFA_advance_loc2:
		advance(run, urs_cursor_u16(&run->code));
		break;
	case DW_CFA_advance_loc4:
		advance(run, urs_cursor_u32(&run->code));
		break;
	case DW_CFA_def_cfa_offset:
		set_cfa_offset(run, narrow(run, urs_cursor_uleb(&run->code)));
		break;
	case DW_CFA_def_cfa_offset_sf:
		set_cfa_offset(run, read_signed_offset(run));
		break;
	case DW_CFA_def_cfa_expression:
		set_cfa_expression(run);
		break;
	case DW_CFA_remember_state:
		remember_state(run);
		break;
	case DW_CFA_restore_state:
		restore_state(run);
		break;
	default:
		execute_for_register(run, op, read_register(run));
	}
}

static int execute_program(struct interpreter *run, struct urs_cursor program)
{
	const struct urs_arch *arch = run->cfi->arch;

	run->code = program;
	while (!run->at_target && urs_cursor_left(&run->code)) {
		u8 op = urs_cursor_u8(&run->code);
		u8 operand = op & ~PRIMARY_MASK;

		if ((op & PRIMARY_MASK) == DW_CFA_advance_loc)
			advance(run, operand);
		else if ((op & PRIMARY_MASK) == DW_CFA_offset)
			set_rule(run, urs_arch_register(arch, operand),
				 URS_RULE_SAVED, read_offset(run));
		else if ((op & PRIMARY_MASK) == DW_CFA_restore)
			restore_rule(run, urs_arch_register(arch, operand),
				     run->initial);
		else
			execute_extended(run, op);
	}
	return run->code.failed ? -EINVAL : 0;
}

static int classify(const struct urs_arch *arch, struct urs_row *row)
{
	bool returns = urs_row_has(row, row->return_reg);

	if (returns && row->rules[row->return_reg].kind == URS_RULE_UNDEFINED)
		row->kind = URS_ROW_ROOT;
	else if (row->cfa.kind == URS_RULE_UNDEFINED ||
		 (!returns && row->return_reg == arch->ip))
		return -EINVAL;
	return 0;
}

int urs_cfi_run(const struct urs_cfi *cfi, const struct urs_fde *fde,
		u64 address, struct urs_row *row)
{
	struct interpreter run;
	struct urs_row initial;

	urs_row_init(row, URS_ROW_RULES);
	row->return_reg = urs_arch_register(cfi->arch, fde->return_column);
	row->is_signal_frame = fde->is_signal_frame;
	row->is_trampoline = fde->is_signal_frame;
	row->section = cfi->section.start;
	row->section_size = cfi->section.size;
	if (row->return_reg == URS_NO_REG)
		return -EINVAL;

	run.cfi = cfi;
	run.fde = fde;
	run.target = address;
	run.distance = address - fde->start;
	run.at_target = false;
	run.row = row;
	run.initial = NULL;
	run.nr_states = 0;
	if (execute_program(&run, fde->initial_program))
		return -EINVAL;
	initial = *row;
	run.initial = &initial;
	if (execute_program(&run, fde->program))
		return -EINVAL;
	return classify(cfi->arch, row);
}
