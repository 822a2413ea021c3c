// SPDX-License-Identifier: GPL-2.0
#include "unwind/analyze/path.h"

static const struct urs_symbolic_value unknown = { .base = URS_NO_REG };

static bool is_sum(struct urs_symbolic_value value)
{
	return value.base != URS_NO_REG && !value.loaded;
}

static bool are_equal_sums(struct urs_symbolic_value a,
			   struct urs_symbolic_value b)
{
	return is_sum(a) && is_sum(b) && a.base == b.base &&
	       a.offset == b.offset;
}

static struct urs_symbolic_value add(struct urs_symbolic_value value,
				     s32 offset)
{
	bool overflows = value.loaded ?
				 __builtin_add_overflow(value.addend, offset,
							&value.addend) :
				 __builtin_add_overflow(value.offset, offset,
							&value.offset);

	return overflows || value.base == URS_NO_REG ? unknown : value;
}

static struct urs_store *find_store(struct urs_path *path,
				    struct urs_symbolic_value address)
{
	for (unsigned int i = 0; i < path->nr_stores; i++)
		if (are_equal_sums(path->stores[i].address, address))
			return &path->stores[i];
	return NULL;
}

static struct urs_symbolic_value load(struct urs_path *path,
				      struct urs_symbolic_value address)
{
	const struct urs_store *store = find_store(path, address);

	if (store)
		return store->value;
	if (!is_sum(address))
		return unknown;
	address.loaded = true;
	return address;
}

/* Later stores are dropped when the list is full: the prologue's matter most. */
static void store(struct urs_path *path, struct urs_symbolic_value address,
		  struct urs_symbolic_value value)
{
	struct urs_store *slot = find_store(path, address);

	if (!slot && is_sum(address) && path->nr_stores < URS_PATH_MAX_STORES)
		slot = &path->stores[path->nr_stores++];
	if (slot)
		*slot = (struct urs_store){ address, value };
}

static void clobber(struct urs_path *path, u64 mask)
{
	urs_for_each_reg(reg, mask & (BIT_ULL(URS_REGS_MAX) - 1))
		path->regs[reg] = unknown;
}

void urs_path_init(struct urs_path *path, u64 ip)
{
	*path = (struct urs_path){ .ip = ip, .call_sp = unknown };
	for (u8 reg = 0; reg < URS_REGS_MAX; reg++)
		path->regs[reg].base = reg;
}

void urs_path_apply(struct urs_path *path,
		    const struct urs_instruction *instruction)
{
	for (int i = 0; i < instruction->nr_effects; i++) {
		const struct urs_effect *effect = &instruction->effects[i];
		struct urs_symbolic_value sum =
			add(path->regs[effect->base], effect->offset);

		if (effect->kind == URS_EFFECT_SET)
			path->regs[effect->reg] = sum;
		else if (effect->kind == URS_EFFECT_LOAD)
			path->regs[effect->reg] = load(path, sum);
		else if (effect->reg == URS_NO_REG)
			store(path, sum, unknown);
		else
			store(path, sum, path->regs[effect->reg]);
	}
	clobber(path, instruction->clobbered);
	path->ip += instruction->size;
}

void urs_path_skip_call(const struct urs_arch *arch, struct urs_path *path)
{
	struct urs_symbolic_value sp = path->regs[arch->sp];

	if (sp.base != path->call_sp.base || sp.offset > path->call_sp.offset)
		path->call_sp = sp;
	clobber(path, ~arch->preserved);
}

static struct urs_rule rule_for(struct urs_symbolic_value value)
{
	if (value.base == URS_NO_REG || value.addend)
		return (struct urs_rule){ URS_RULE_UNDEFINED };
	return (struct urs_rule){ value.loaded ? URS_RULE_AT_REGISTER :
						 URS_RULE_REGISTER,
				  value.base, value.offset };
}

static bool is_original(struct urs_symbolic_value value, u8 reg)
{
	return is_sum(value) && value.base == reg && !value.offset;
}

static void set_rule(struct urs_row *row, u8 reg,
		     struct urs_symbolic_value value)
{
	if (is_original(value, reg))
		return;
	row->has_rule |= BIT_ULL(reg);
	row->rules[reg] = rule_for(value);
}

bool urs_path_row_at_return(const struct urs_arch *arch, struct urs_path *path,
			    struct urs_row *row)
{
	struct urs_symbolic_value sp = path->regs[arch->sp];
	bool links = arch->link != URS_NO_REG;
	s32 pushed = links ? 0 : arch->word_size;
	struct urs_rule cfa = rule_for(add(sp, pushed));

	/* If sp is as it was at a call, that call never returns: this is another function. */
	if (are_equal_sums(sp, path->call_sp) ||
	    cfa.kind == URS_RULE_UNDEFINED ||
	    (links && path->regs[arch->link].base == URS_NO_REG))
		return false;

	urs_row_init(row, URS_ROW_RULES);
	row->guessed = true;
	row->cfa = cfa;
	row->return_reg = links ? arch->link : arch->ip;
	if (links)
		set_rule(row, arch->link, path->regs[arch->link]);
	else if (find_store(path, sp))
		set_rule(row, arch->ip, load(path, sp));
	else
		urs_row_set(row, arch->ip, URS_RULE_SAVED, -pushed);
	urs_for_each_reg(reg, arch->preserved & ~BIT_ULL(arch->sp))
		set_rule(row, reg, path->regs[reg]);
	return true;
}

static bool is_on_stack(const struct urs_arch *arch,
			struct urs_symbolic_value value)
{
	return is_sum(value) && value.base == arch->sp &&
	       value.offset <= arch->word_size && value.offset > INT32_MIN / 2;
}

/* Finds where the value that @reg had at the entry is saved. */
static void set_rule_from_entry(const struct urs_arch *arch,
				const struct urs_path *path, u8 reg, s32 pushed,
				struct urs_row *row)
{
	if (is_original(path->regs[reg], reg))
		return;
	urs_row_set(row, reg, URS_RULE_UNDEFINED, 0);
	for (unsigned int i = 0; i < path->nr_stores; i++) {
		const struct urs_store *saved = &path->stores[i];

		if (is_original(saved->value, reg) &&
		    is_on_stack(arch, saved->address)) {
			urs_row_set(row, reg, URS_RULE_SAVED,
				    saved->address.offset - pushed);
			return;
		}
	}
}

/* A register at a known offset from the entry's stack pointer. */
static u8 find_cfa_register(const struct urs_arch *arch,
			    const struct urs_path *path)
{
	if (is_on_stack(arch, path->regs[arch->sp]))
		return arch->sp;
	if (is_on_stack(arch, path->regs[arch->fp]))
		return arch->fp;
	for (u8 reg = 0; reg < URS_REGS_MAX; reg++)
		if (is_on_stack(arch, path->regs[reg]))
			return reg;
	return URS_NO_REG;
}

bool urs_path_row_from_entry(const struct urs_arch *arch,
			     const struct urs_path *path, struct urs_row *row)
{
	u8 base = find_cfa_register(arch, path);
	bool links = arch->link != URS_NO_REG;
	s32 pushed = links ? 0 : arch->word_size;

	if (base == URS_NO_REG)
		return false;
	urs_row_init(row, URS_ROW_RULES);
	row->guessed = true;
	row->cfa = urs_rule_register(base, pushed - path->regs[base].offset);
	row->return_reg = links ? arch->link : arch->ip;
	if (!links)
		urs_row_set(row, arch->ip, URS_RULE_SAVED, -pushed);
	else
		set_rule_from_entry(arch, path, arch->link, 0, row);
	urs_for_each_reg(reg, arch->preserved & ~BIT_ULL(arch->sp))
		set_rule_from_entry(arch, path, reg, pushed, row);
	return true;
}
