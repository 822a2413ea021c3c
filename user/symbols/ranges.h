/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SYMBOLS_RANGES_H
#define URS_SYMBOLS_RANGES_H

#include "base/vec.h"

/* A range of addresses. The owner of the list defines @value. */
struct urs_code_range {
	u64 start;
	u32 size;
	u32 value;
};

struct urs_ranges {
	URS_VEC(struct urs_code_range) list;
};

static inline void urs_ranges_add(struct urs_ranges *ranges, u64 start,
				  u64 size, u32 value)
{
	*urs_vec_push(&ranges->list) =
		(struct urs_code_range){ start, urs_min(size, UINT32_MAX),
					 value };
}

static inline bool urs_range_contains(const struct urs_code_range *range,
				      u64 address)
{
	return address - range->start < range->size;
}

static inline size_t urs_ranges_memory(const struct urs_ranges *ranges)
{
	return ranges->list.count * sizeof(struct urs_code_range);
}

/* Sorts by start address. The sort is stable. */
void urs_ranges_sort(struct urs_ranges *ranges);

/* Counts the sorted ranges that start at or below @address. */
size_t urs_ranges_rank(const struct urs_ranges *ranges, u64 address);
/* Returns the last sorted range that contains @address, or NULL. */
const struct urs_code_range *urs_ranges_find(const struct urs_ranges *ranges,
					     u64 address);

#endif
