// SPDX-License-Identifier: GPL-2.0
#include "unwind/cache.h"

#include "base/alloc.h"

#define CFA_OFFSET_LIMIT (1 << 24)

u64 urs_cache_key(const struct urs_arch *arch,
		  const struct urs_mapping *mapping)
{
	u64 size = mapping->end - mapping->start, id;

	if (!mapping->object || size >= UINT32_MAX ||
	    mapping->offset >= UINT32_MAX - size)
		return 0;
	id = urs_object_id(mapping->object);
	return id << URS_KEY_ID_SHIFT | mapping->offset |
	       (arch->word_size == 4 ? URS_KEY_32_BIT : 0);
}

/* How far below the CFA @reg is saved; 0 if a step cannot express its rule. */
static u16 depth_of(const struct urs_arch *arch, const struct urs_row *row,
		    u8 reg)
{
	const struct urs_rule *rule = &row->rules[reg];

	if ((rule->kind != URS_RULE_SAVED && rule->kind != URS_RULE_POPPED) ||
	    rule->value > -arch->word_size || rule->value < -UINT16_MAX)
		return 0;
	return -rule->value;
}

static bool is_plain(const struct urs_arch *arch, const struct urs_row *row)
{
	return row->kind == URS_ROW_RULES && !row->is_signal_frame &&
	       !row->guessed && !row->is_trampoline && !row->in_clone &&
	       !urs_row_has(row, arch->sp) &&
	       row->cfa.kind == URS_RULE_REGISTER &&
	       (row->cfa.reg == arch->sp || row->cfa.reg == arch->fp) &&
	       row->cfa.value >= 0 && row->cfa.value < CFA_OFFSET_LIMIT;
}

static union urs_step reduce(const struct urs_arch *arch,
			     const struct urs_row *row)
{
	const union urs_step needs_row = { .flags = URS_STEP_NEEDS_ROW };
	union urs_step step = {};

	if (row->kind == URS_ROW_ROOT && !row->is_trampoline)
		return (union urs_step){ .flags = URS_STEP_ROOT };
	if (!is_plain(arch, row))
		return needs_row;
	step.cfa_offset = row->cfa.value;
	if (!urs_row_has(row, row->return_reg)) {
		step.flags = URS_STEP_LINK;
		return row->return_reg == arch->link &&
				       row->cfa.reg == arch->sp &&
				       !urs_row_has(row, arch->fp) ?
			       step :
			       needs_row;
	}
	step.flags = row->cfa.reg == arch->fp ? URS_STEP_FROM_FP : 0;
	step.return_depth = depth_of(arch, row, row->return_reg);
	step.fp_depth = step.return_depth;
	if (urs_row_has(row, arch->fp)) {
		step.fp_depth = depth_of(arch, row, arch->fp);
		step.flags |= URS_STEP_SAVES_FP;
		if (row->rules[arch->fp].kind == URS_RULE_POPPED)
			step.flags |= URS_STEP_POPPED_FP;
	}
	return step.return_depth && step.fp_depth ? step : needs_row;
}

static void free_rows(struct urs_cache *cache)
{
	urs_map_for_each(slot, &cache->rows)
		free(slot->pointer);
	urs_map_free(&cache->rows);
}

static const struct urs_row *keep_row(struct urs_cache *cache, u64 key,
				      const struct urs_row *row)
{
	struct urs_row *copy = urs_memdup(row, sizeof(*row));

	if (cache->rows.count >= URS_CACHE_MAX_ROWS)
		free_rows(cache);
	urs_map_set_pointer(&cache->rows, key, copy);
	return copy;
}

union urs_step urs_cache_add_step(struct urs_cache *cache,
				  const struct urs_code_address *code, u64 key)
{
	struct urs_map *steps = urs_cache_steps(cache, key);
	union urs_step step;
	struct urs_row row;

	urs_find_row(cache->runtimes, code, &row);
	step = reduce(code->arch, &row);
	if (step.flags & URS_STEP_NEEDS_ROW &&
	    !urs_map_get_pointer(&cache->rows, key))
		keep_row(cache, key, &row);
	if (steps->count >= URS_CACHE_MAX_STEPS)
		urs_map_free(steps);
	urs_map_set(steps, key, step.bits);
	return step;
}

static const struct urs_row *get_row(struct urs_cache *cache,
				     const struct urs_code_address *code,
				     bool analyzed)
{
	u64 base = urs_cache_key(code->arch, code->mapping);
	u64 key = (base + code->ip - code->mapping->start) |
		  (code->is_return ? 0 : URS_KEY_INTERRUPTED) |
		  (analyzed ? URS_KEY_ANALYZED : 0);
	const struct urs_row *row;

	row = base ? urs_map_get_pointer(&cache->rows, key) : NULL;
	if (row)
		return row;
	if (analyzed)
		urs_find_row_by_analysis(code, &cache->uncached);
	else
		urs_find_row(cache->runtimes, code, &cache->uncached);
	return base ? keep_row(cache, key, &cache->uncached) : &cache->uncached;
}

const struct urs_row *urs_cache_row(struct urs_cache *cache,
				    const struct urs_code_address *code)
{
	return get_row(cache, code, false);
}

const struct urs_row *
urs_cache_analyzed_row(struct urs_cache *cache,
		       const struct urs_code_address *code)
{
	return get_row(cache, code, true);
}

void urs_cache_free(struct urs_cache *cache)
{
	free_rows(cache);
	urs_map_free(&cache->steps[0]);
	urs_map_free(&cache->steps[1]);
}
