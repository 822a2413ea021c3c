// SPDX-License-Identifier: GPL-2.0
#include "unwind/analyze/path.h"

/* Keeps sums and differences of offsets far from overflow. */
#define MAX_OFFSET (1 << 28)

static struct urs_symbolic_value new_value(struct urs_path *path)
{
	return (struct urs_symbolic_value){ .base = path->next_base++ };
}

struct urs_symbolic_value
urs_path_add(struct urs_path *path, struct urs_symbolic_value value, s64 offset)
{
	s64 sum = value.offsets[value.nr_loads] + offset;

	if (sum > MAX_OFFSET || sum < -MAX_OFFSET)
		return new_value(path);
	value.offsets[value.nr_loads] = (s32)sum;
	return value;
}

bool urs_value_distance(struct urs_symbolic_value a,
			struct urs_symbolic_value b, s32 *distance)
{
	*distance = a.offsets[a.nr_loads] - b.offsets[b.nr_loads];
	a.offsets[a.nr_loads] = 0;
	b.offsets[b.nr_loads] = 0;
	return urs_values_equal(a, b);
}

static struct urs_store *find_store(struct urs_path *path,
				    struct urs_symbolic_value address)
{
	for (unsigned int i = 0; i < path->nr_stores; i++)
		if (urs_values_equal(path->stores[i].address, address))
			return &path->stores[i];
	return NULL;
}

struct urs_symbolic_value urs_path_load(struct urs_path *path,
					struct urs_symbolic_value address)
{
	const struct urs_store *store = find_store(path, address);

	if (store)
		return store->value;
	if (address.nr_loads == URS_PATH_MAX_LOADS)
		return new_value(path);
	address.nr_loads++;
	return address;
}

static bool is_in_frame(const struct urs_path *path,
			struct urs_symbolic_value address)
{
	const struct urs_arch *arch = path->arch;
	s32 distance;

	return urs_value_distance(address, urs_initial_value(arch->sp),
				  &distance) ||
	       urs_value_distance(address, path->regs[arch->sp], &distance) ||
	       urs_value_distance(address, path->regs[arch->fp], &distance);
}

/* Later stores are dropped when the list is full: the prologue's matter most. */
static void store(struct urs_path *path, struct urs_symbolic_value address,
		  struct urs_symbolic_value value)
{
	struct urs_store *slot = find_store(path, address);

	if (!slot && !is_in_frame(path, address))
		return;
	if (!slot && path->nr_stores < URS_PATH_MAX_STORES)
		slot = &path->stores[path->nr_stores++];
	if (slot)
		*slot = (struct urs_store){ address, value };
	else
		path->is_uncertain = true;
}

static void clobber(struct urs_path *path, u64 mask)
{
	urs_for_each_reg(reg, mask & (BIT_ULL(URS_REGS_MAX) - 1))
		path->regs[reg] = new_value(path);
}

void urs_path_init(struct urs_path *path, const struct urs_arch *arch, u64 ip)
{
	*path = (struct urs_path){ arch, ip, .next_base = URS_REGS_MAX };
	path->call_sp = new_value(path);
	for (u8 reg = 0; reg < URS_REGS_MAX; reg++)
		path->regs[reg] = urs_initial_value(reg);
}

void urs_path_apply(struct urs_path *path,
		    const struct urs_instruction *instruction)
{
	for (int i = 0; i < instruction->nr_effects; i++) {
		const struct urs_effect *effect = &instruction->effects[i];
		struct urs_symbolic_value sum = urs_path_add(
			path, path->regs[effect->base], effect->offset);

		if (effect->kind == URS_EFFECT_SET)
			path->regs[effect->reg] = sum;
		else if (effect->kind == URS_EFFECT_LOAD)
			path->regs[effect->reg] = urs_path_load(path, sum);
		else if (effect->reg == URS_NO_REG)
			store(path, sum, new_value(path));
		else
			store(path, sum, path->regs[effect->reg]);
	}
	clobber(path, instruction->clobbered);
	path->ip += instruction->size;
}

void urs_path_skip_call(struct urs_path *path)
{
	struct urs_symbolic_value sp = path->regs[path->arch->sp];
	s32 distance;

	if (!urs_value_distance(sp, path->call_sp, &distance) || distance > 0)
		path->call_sp = sp;
	clobber(path, ~path->arch->preserved);
	path->is_uncertain = true;
}
