// SPDX-License-Identifier: GPL-2.0
#include "unwind/walk/cache.h"

#include "base/alloc.h"
#include "object/cache_scale.h"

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
	       !row->guessed && !row->is_trampoline && !row->follows_no_call &&
	       !row->in_clone && !urs_row_has(row, arch->sp) &&
	       row->cfa.kind == URS_RULE_REGISTER &&
	       (row->cfa.reg == arch->sp || row->cfa.reg == arch->fp) &&
	       row->cfa.value >= 0 && row->cfa.value < CFA_OFFSET_LIMIT;
}

static union urs_step reduce(const struct urs_arch *arch,
			     const struct urs_row *row)
{
	const union urs_step needs_row = { .flags = URS_STEP_NEEDS_ROW };
	union urs_step step = {};

	if (row->kind == URS_ROW_ROOT && !row->is_trampoline &&
	    !row->follows_no_call)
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

static void free_entries(struct urs_map *map)
{
	urs_map_for_each(slot, map)
		free(slot->pointer);
	urs_map_free(map);
}

/* Returns the copy of @entry that is now in @map. */
static void *keep(struct urs_map *map, u64 key, const void *entry, size_t size)
{
	void *copy = urs_memdup(entry, size);

	if (map->count >= URS_CACHE_MAX_ROWS * (size_t)urs_cache_scale())
		free_entries(map);
	urs_map_set_pointer(map, key, copy);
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
		keep(&cache->rows, key, &row, sizeof(row));
	if (steps->count >= URS_CACHE_MAX_STEPS * (size_t)urs_cache_scale())
		urs_map_free(steps);
	urs_map_set(steps, key, step.bits);
	return step;
}

/* 0 for an address that cannot be cached. */
static u64 key_of(const struct urs_code_address *code, u64 flags)
{
	u64 base = urs_cache_key(code->arch, code->mapping);

	if (!base)
		return 0;
	return (base + code->ip - code->mapping->start) | flags |
	       (code->is_return ? 0 : URS_KEY_INTERRUPTED);
}

static const struct urs_row *keep_new_row(struct urs_cache *cache, u64 key)
{
	const struct urs_row *row = &cache->uncached_row;

	return key ? keep(&cache->rows, key, row, sizeof(*row)) : row;
}

const struct urs_row *urs_cache_row(struct urs_cache *cache,
				    const struct urs_code_address *code)
{
	u64 key = key_of(code, 0);
	const struct urs_row *row = urs_map_get_pointer(&cache->rows, key);

	if (row)
		return row;
	urs_find_row(cache->runtimes, code, &cache->uncached_row);
	return keep_new_row(cache, key);
}

const struct urs_row *
urs_cache_analyzed_row(struct urs_cache *cache,
		       const struct urs_code_address *code)
{
	u64 key = key_of(code, URS_KEY_ANALYZED);
	const struct urs_row *row = urs_map_get_pointer(&cache->rows, key);

	if (row)
		return row;
	urs_find_row_by_analysis(code, &cache->uncached_row);
	return keep_new_row(cache, key);
}

const struct urs_row *
urs_cache_row_from_entry(struct urs_cache *cache,
			 const struct urs_code_address *code, u64 entry)
{
	u64 key = key_of(code, URS_KEY_ANALYZED);
	const struct urs_row *row;

	/* The entry does not fit in the key, so the key is a hash of both. */
	if (key)
		key = urs_hash_u64(urs_hash_u64(key) + entry - code->ip);
	row = urs_map_get_pointer(&cache->rows, key);
	if (row)
		return row;
	urs_find_row_from_entry(code, entry, &cache->uncached_row);
	return keep_new_row(cache, key);
}

const struct urs_call_site *
urs_cache_call_site(struct urs_cache *cache,
		    const struct urs_code_address *code, bool wants_reach)
{
	u64 key = key_of(code, 0);
	struct urs_call_site *site =
		urs_map_get_pointer(&cache->call_sites, key);

	if (!site) {
		site = &cache->uncached_site;
		urs_call_site_read(code, site);
		if (key)
			site = keep(&cache->call_sites, key, site,
				    sizeof(*site));
	}
	if (wants_reach && !site->has_reach &&
	    site->preceding == URS_AFTER_DIRECT_CALL)
		urs_call_site_find_reach(code, site);
	return site;
}

void urs_cache_free(struct urs_cache *cache)
{
	free_entries(&cache->rows);
	free_entries(&cache->call_sites);
	urs_map_free(&cache->steps[0]);
	urs_map_free(&cache->steps[1]);
}
