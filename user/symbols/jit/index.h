/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SYMBOLS_JIT_INDEX_H
#define URS_SYMBOLS_JIT_INDEX_H

#include "symbols/ranges.h"

/* Beyond this, the oldest functions are forgotten. */
#define URS_JIT_FUNCTIONS_MAX (1U << 19)

/*
 * The code that a JIT has announced, by address. Ranges may overlap; a higher
 * value is a later announcement. All zeroes is an empty index.
 */
struct urs_jit_index {
	struct urs_ranges sorted;
	URS_VEC(u64) max_end; /* the highest end in @sorted up to each index */
	struct urs_ranges recent; /* not sorted yet */
	/* Ranges that a value below this has replaced may be dropped. */
	u32 horizon;
};

struct urs_jit_matches {
	URS_VEC(struct urs_code_range) list;
};

void urs_jit_index_free(struct urs_jit_index *index);
void urs_jit_index_add(struct urs_jit_index *index, u64 start, u64 size,
		       u32 value);
/* Call it after a series of additions, to keep lookups fast. */
void urs_jit_index_flush(struct urs_jit_index *index);
/* Sets @matches to the ranges that contain @address, oldest first. */
void urs_jit_index_find(const struct urs_jit_index *index, u64 address,
			struct urs_jit_matches *matches);
size_t urs_jit_index_memory(const struct urs_jit_index *index);

#endif
