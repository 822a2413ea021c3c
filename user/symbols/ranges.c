// SPDX-License-Identifier: GPL-2.0
#include "symbols/ranges.h"

#define DIGIT_BITS 8
#define DIGITS (1 << DIGIT_BITS)
#define NESTED_MAX 64

static size_t digit_of(const struct urs_code_range *range, unsigned int shift)
{
	return range->start >> shift & (DIGITS - 1);
}

static void sort_by_digit(const struct urs_code_range *from,
			  struct urs_code_range *to, size_t count,
			  unsigned int shift)
{
	size_t offsets[DIGITS + 1] = {};

	for (size_t i = 0; i < count; i++)
		offsets[digit_of(&from[i], shift) + 1]++;
	for (size_t digit = 1; digit < DIGITS; digit++)
		offsets[digit] += offsets[digit - 1];
	for (size_t i = 0; i < count; i++)
		to[offsets[digit_of(&from[i], shift)]++] = from[i];
}

/* A radix sort: qsort() would take most of the time to load a large table. */
void urs_ranges_sort(struct urs_ranges *ranges)
{
	struct urs_code_range *items = ranges->list.items, *spare;
	size_t count = ranges->list.count;
	bool sorted = true;
	u64 differing = 0;

	for (size_t i = 1; i < count; i++) {
		differing |= items[i].start ^ items[0].start;
		sorted &= items[i].start >= items[i - 1].start;
	}
	if (sorted)
		return;
	spare = urs_alloc(count, sizeof(*spare));
	for (unsigned int shift = 0; shift < 64; shift += DIGIT_BITS) {
		struct urs_code_range *result = spare;

		if (!(differing >> shift & (DIGITS - 1)))
			continue;
		sort_by_digit(items, result, count, shift);
		spare = items;
		items = result;
	}
	free(spare);
	ranges->list.items = items;
	ranges->list.capacity = count;
}

size_t urs_ranges_rank(const struct urs_ranges *ranges, u64 address)
{
	size_t low = 0, high = ranges->list.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (ranges->list.items[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

const struct urs_code_range *urs_ranges_find(const struct urs_ranges *ranges,
					     u64 address)
{
	size_t rank = urs_ranges_rank(ranges, address);

	for (size_t back = 1; back <= urs_min(rank, NESTED_MAX); back++)
		if (urs_range_contains(&ranges->list.items[rank - back],
				       address))
			return &ranges->list.items[rank - back];
	return NULL;
}
