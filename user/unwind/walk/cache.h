/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_UNWIND_WALK_CACHE_H
#define URS_UNWIND_WALK_CACHE_H

#include "base/map.h"
#include "unwind/call_site.h"
#include "unwind/find_row.h"

/* When a cache holds so many entries, it is emptied. */
#define URS_CACHE_MAX_STEPS 87000 /* 2 MiB, of each kind */
#define URS_CACHE_MAX_ROWS 8192 /* 3 MiB */

/*
 * A row reduced to what nearly every frame needs: the CFA is the stack or the
 * frame pointer plus @cfa_offset, and two words are saved below it.
 */
union urs_step {
	u64 bits;
	struct {
		u32 flags : 8;
		u32 cfa_offset : 24;
		u16 return_depth;
		u16 fp_depth; /* the same as @return_depth if it is not saved */
	};
};

enum urs_step_flags {
	URS_STEP_FROM_FP = 1 << 0,
	URS_STEP_SAVES_FP = 1 << 1,
	URS_STEP_POPPED_FP = 1 << 2, /* see URS_RULE_POPPED */
	/* Steps with these flags have no depths. */
	URS_STEP_LINK = 1 << 3, /* the return address is in its register */
	URS_STEP_ROOT = 1 << 4,
	URS_STEP_NEEDS_ROW = 1 << 5,
};

#define URS_STEP_SPECIAL (URS_STEP_LINK | URS_STEP_ROOT | URS_STEP_NEEDS_ROW)

/*
 * One thread's rows and steps. The key is a file and an offset, so all processes
 * that map a file share its entries.
 */
struct urs_cache {
	const struct urs_runtime *const *runtimes;
	/* Return addresses are fewer and hotter, so they are kept apart. */
	struct urs_map steps[2];
	struct urs_map rows;
	struct urs_map call_sites;
	struct urs_row uncached_row;
	struct urs_call_site uncached_site;
};

/* A key is an object's id, these bits, and the ip's offset in the file. */
#define URS_KEY_INTERRUPTED BIT_ULL(32)
#define URS_KEY_32_BIT BIT_ULL(33)
#define URS_KEY_ANALYZED BIT_ULL(34)
#define URS_KEY_ID_SHIFT 35

/* The key of a return address at the start of @mapping; 0 if it has none. */
u64 urs_cache_key(const struct urs_arch *arch,
		  const struct urs_mapping *mapping);

static inline struct urs_map *urs_cache_steps(struct urs_cache *cache, u64 key)
{
	return &cache->steps[!!(key & URS_KEY_INTERRUPTED)];
}

/* Computes and caches the step for a @key that is not cached yet. */
union urs_step urs_cache_add_step(struct urs_cache *cache,
				  const struct urs_code_address *code, u64 key);

/* Cached forms of the functions in find_row.h. A row is valid until the next call. */
const struct urs_row *urs_cache_row(struct urs_cache *cache,
				    const struct urs_code_address *code);
const struct urs_row *
urs_cache_analyzed_row(struct urs_cache *cache,
		       const struct urs_code_address *code);
const struct urs_row *
urs_cache_row_from_entry(struct urs_cache *cache,
			 const struct urs_code_address *code, u64 entry);

/* Valid until the next call. With @wants_reach, a direct call has its reach. */
const struct urs_call_site *
urs_cache_call_site(struct urs_cache *cache,
		    const struct urs_code_address *code, bool wants_reach);

void urs_cache_free(struct urs_cache *cache);

#endif
