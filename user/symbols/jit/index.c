// SPDX-License-Identifier: GPL-2.0
#include "symbols/jit/index.h"

#define RECENT_MAX 1024
#define OVERLAPS_MAX 65536

void urs_jit_index_free(struct urs_jit_index *index)
{
	urs_vec_free(&index->sorted.list);
	urs_vec_free(&index->max_end);
	urs_vec_free(&index->recent.list);
	index->horizon = 0;
}

/* Drops the values below @oldest, and those replaced before @horizon. */
static void drop(struct urs_ranges *ranges, u32 oldest, u32 horizon)
{
	struct urs_code_range *all = ranges->list.items;
	size_t kept = 0;

	for (size_t i = 0; i < ranges->list.count; i++) {
		bool replaced = i + 1 < ranges->list.count &&
				all[i + 1].start == all[i].start &&
				all[i + 1].size >= all[i].size &&
				all[i + 1].value < horizon;

		if (!replaced && all[i].value >= oldest)
			all[kept++] = all[i];
	}
	ranges->list.count = kept;
}

static void enforce_limit(struct urs_ranges *ranges)
{
	if (ranges->list.count > URS_JIT_FUNCTIONS_MAX)
		drop(ranges, 0, UINT32_MAX);
	while (ranges->list.count > URS_JIT_FUNCTIONS_MAX) {
		u64 sum = 0;

		urs_vec_for_each(range, &ranges->list)
			sum += range->value;
		drop(ranges, sum / ranges->list.count + 1, 0);
	}
}

static void sort_recent(struct urs_jit_index *index)
{
	u64 max_end = 0;

	urs_vec_for_each(range, &index->recent.list)
		*urs_vec_push(&index->sorted.list) = *range;
	urs_vec_free(&index->recent.list);
	urs_ranges_sort(&index->sorted);
	drop(&index->sorted, 0, index->horizon);
	enforce_limit(&index->sorted);
	index->max_end.count = 0;
	urs_vec_for_each(range, &index->sorted.list) {
		max_end = urs_max(max_end, range->start + range->size);
		*urs_vec_push(&index->max_end) = max_end;
	}
}

void urs_jit_index_add(struct urs_jit_index *index, u64 start, u64 size,
		       u32 value)
{
	urs_ranges_add(&index->recent, start, size, value);
	if (index->recent.list.count >= URS_JIT_FUNCTIONS_MAX / 4)
		sort_recent(index);
}

void urs_jit_index_flush(struct urs_jit_index *index)
{
	if (index->recent.list.count > RECENT_MAX)
		sort_recent(index);
}

static int compare_values(const void *left, const void *right)
{
	const struct urs_code_range *a = left, *b = right;

	return urs_compare(a->value, b->value);
}

void urs_jit_index_find(const struct urs_jit_index *index, u64 address,
			struct urs_jit_matches *matches)
{
	size_t rank = urs_ranges_rank(&index->sorted, address);

	matches->list.count = 0;
	for (size_t back = 1; back <= urs_min(rank, OVERLAPS_MAX) &&
			      index->max_end.items[rank - back] > address;
	     back++) {
		const struct urs_code_range *range =
			&index->sorted.list.items[rank - back];

		if (urs_range_contains(range, address))
			*urs_vec_push(&matches->list) = *range;
	}
	urs_vec_sort(&matches->list, compare_values);
	urs_vec_for_each(range, &index->recent.list)
		if (urs_range_contains(range, address))
			*urs_vec_push(&matches->list) = *range;
}

size_t urs_jit_index_memory(const struct urs_jit_index *index)
{
	return urs_ranges_memory(&index->sorted) +
	       urs_ranges_memory(&index->recent) +
	       index->max_end.count * sizeof(u64);
}
