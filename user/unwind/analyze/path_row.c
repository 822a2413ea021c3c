// SPDX-License-Identifier: GPL-2.0
#include "unwind/analyze/path_row.h"

/* The size of the return address that a call pushes. */
static s32 pushed_size(const struct urs_arch *arch)
{
	return arch->link == URS_NO_REG ? arch->word_size : 0;
}

static void init_row(const struct urs_arch *arch, struct urs_row *row)
{
	urs_row_init(row, URS_ROW_RULES);
	row->guessed = true;
	row->return_reg = arch->link == URS_NO_REG ? arch->ip : arch->link;
}

static struct urs_rule rule_for(struct urs_symbolic_value value,
				struct urs_symbolic_value cfa)
{
	struct urs_symbolic_value address = value;
	s32 distance;

	if (value.base >= URS_REGS_MAX ||
	    (value.nr_loads && value.offsets[value.nr_loads]))
		return (struct urs_rule){ URS_RULE_UNDEFINED };
	if (!value.nr_loads)
		return urs_rule_register(value.base, value.offsets[0]);
	address.nr_loads--;
	if (urs_value_distance(address, cfa, &distance))
		return (struct urs_rule){ URS_RULE_SAVED, .value = distance };
	if (address.nr_loads)
		return (struct urs_rule){ URS_RULE_UNDEFINED };
	return (struct urs_rule){ URS_RULE_AT_REGISTER, value.base,
				  value.offsets[0] };
}

static void set_rule(struct urs_row *row, u8 reg,
		     struct urs_symbolic_value value,
		     struct urs_symbolic_value cfa)
{
	if (urs_values_equal(value, urs_initial_value(reg)))
		return;
	row->has_rule |= BIT_ULL(reg);
	row->rules[reg] = rule_for(value, cfa);
}

bool urs_path_row_at_return(struct urs_path *path, struct urs_row *row)
{
	const struct urs_arch *arch = path->arch;
	struct urs_symbolic_value sp = path->regs[arch->sp];
	struct urs_symbolic_value cfa =
		urs_path_add(path, sp, pushed_size(arch));
	struct urs_symbolic_value ip = arch->link == URS_NO_REG ?
					       urs_path_load(path, sp) :
					       path->regs[arch->link];

	/* If sp is as it was at a call, that call never returns: this is another function. */
	if (urs_values_equal(sp, path->call_sp) || cfa.base >= URS_REGS_MAX ||
	    cfa.nr_loads > 1 || rule_for(ip, cfa).kind == URS_RULE_UNDEFINED)
		return false;

	init_row(arch, row);
	row->cfa = urs_rule_register(cfa.base, cfa.offsets[0]);
	if (cfa.nr_loads) {
		row->cfa.kind = URS_RULE_AT_REGISTER;
		row->cfa_addend = cfa.offsets[1];
	}
	set_rule(row, row->return_reg, ip, cfa);
	urs_for_each_reg(reg, arch->preserved & ~BIT_ULL(arch->sp))
		set_rule(row, reg, path->regs[reg], cfa);
	return true;
}

/* Whether @value points into the frame, and if so how far below the CFA. */
static bool is_below_cfa(const struct urs_arch *arch,
			 struct urs_symbolic_value value, s32 *depth)
{
	s32 distance;

	if (!urs_value_distance(value, urs_initial_value(arch->sp), &distance))
		return false;
	*depth = pushed_size(arch) - distance;
	return distance <= arch->word_size;
}

/* Finds where the value that @reg had at the entry is saved. */
static void set_rule_from_entry(const struct urs_path *path, u8 reg,
				struct urs_row *row)
{
	if (urs_values_equal(path->regs[reg], urs_initial_value(reg)))
		return;
	urs_row_set(row, reg, URS_RULE_UNDEFINED, 0);
	for (unsigned int i = 0; i < path->nr_stores; i++) {
		const struct urs_store *saved = &path->stores[i];
		s32 depth;

		if (urs_values_equal(saved->value, urs_initial_value(reg)) &&
		    is_below_cfa(path->arch, saved->address, &depth)) {
			urs_row_set(row, reg, URS_RULE_SAVED, -depth);
			return;
		}
	}
}

static bool set_cfa_by_register(const struct urs_path *path, u8 reg,
				struct urs_row *row)
{
	s32 depth;

	if (!is_below_cfa(path->arch, path->regs[reg], &depth))
		return false;
	row->cfa = urs_rule_register(reg, depth);
	return true;
}

/* Code that realigns the stack may keep the old stack pointer in its frame. */
static bool set_cfa_by_store(const struct urs_path *path, struct urs_row *row)
{
	u8 sp = path->arch->sp;

	for (unsigned int i = 0; i < path->nr_stores; i++) {
		const struct urs_store *saved = &path->stores[i];
		s32 offset, depth;

		if (urs_value_distance(saved->address, path->regs[sp],
				       &offset) &&
		    is_below_cfa(path->arch, saved->value, &depth)) {
			row->cfa = (struct urs_rule){ URS_RULE_AT_REGISTER, sp,
						      offset };
			row->cfa_addend = depth;
			return true;
		}
	}
	return false;
}

/* Unlike the stack pointer, a frame pointer is unaffected by loops that push. */
static bool has_frame_pointer(struct urs_path *path)
{
	u8 fp = path->arch->fp;

	return urs_values_equal(urs_path_load(path, path->regs[fp]),
				urs_initial_value(fp));
}

static bool set_cfa(struct urs_path *path, bool prefers_sp, struct urs_row *row)
{
	const struct urs_arch *arch = path->arch;

	if ((!prefers_sp && has_frame_pointer(path) &&
	     set_cfa_by_register(path, arch->fp, row)) ||
	    set_cfa_by_register(path, arch->sp, row) ||
	    (prefers_sp && set_cfa_by_store(path, row)))
		return true;
	for (int reg = URS_REGS_MAX - 1; reg >= 0; reg--)
		if (set_cfa_by_register(path, reg, row))
			return true;
	return set_cfa_by_store(path, row);
}

bool urs_path_row_from_entry(struct urs_path *path, bool prefers_sp,
			     struct urs_row *row)
{
	const struct urs_arch *arch = path->arch;

	init_row(arch, row);
	if (!set_cfa(path, prefers_sp, row))
		return false;
	if (arch->link == URS_NO_REG)
		urs_row_set(row, arch->ip, URS_RULE_SAVED, -pushed_size(arch));
	else
		set_rule_from_entry(path, arch->link, row);
	urs_for_each_reg(reg, arch->preserved & ~BIT_ULL(arch->sp))
		set_rule_from_entry(path, reg, row);
	return true;
}

bool urs_path_confirms_row(struct urs_path *path, const struct urs_row *row)
{
	struct urs_symbolic_value cfa =
		urs_path_add(path, path->regs[row->cfa.reg], row->cfa.value);
	s32 depth;

	if (row->cfa.kind == URS_RULE_AT_REGISTER)
		cfa = urs_path_add(path, urs_path_load(path, cfa),
				   row->cfa_addend);
	return is_below_cfa(path->arch, cfa, &depth) && !depth;
}
