// SPDX-License-Identifier: GPL-2.0
#include "base/table.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/map.h"

#define FIRST_CAPACITY 64

/* Id 0 is never in the index, so it marks an empty slot. */
static void make_room(struct urs_table_index *index)
{
	struct urs_table_index old = *index;
	u32 mask;

	if (likely(index->count * 3ULL < (size_t)old.capacity * 2))
		return;
	index->capacity = old.capacity ? old.capacity * 2 : FIRST_CAPACITY;
	index->slots = urs_alloc(index->capacity, sizeof(*index->slots));
	mask = index->capacity - 1;
	for (u32 i = 0; i < old.capacity; i++) {
		u32 at = old.slots[i].hash & mask;

		if (!old.slots[i].id)
			continue;
		while (index->slots[at].id)
			at = (at + 1) & mask;
		index->slots[at] = old.slots[i];
	}
	free(old.slots);
}

/* The next slot from @at on that is empty or has this hash. */
static struct urs_table_slot *
next_candidate(const struct urs_table_index *index, u32 hash, u32 *at)
{
	for (;;) {
		struct urs_table_slot *slot =
			&index->slots[(*at)++ & (index->capacity - 1)];

		if (!slot->id || slot->hash == hash)
			return slot;
	}
}

static u32 fill_slot(struct urs_table_index *index, struct urs_table_slot *slot,
		     u32 hash, u32 id)
{
	*slot = (struct urs_table_slot){ hash, id };
	index->count++;
	return id;
}

static void *append_record(struct urs_table *table)
{
	table->records = urs_vec_grow(table->records, &table->capacity,
				      table->count + 1, table->record_size);
	return (char *)table->records +
	       (size_t)table->count++ * table->record_size;
}

void urs_table_init(struct urs_table *table, size_t record_size)
{
	*table = (struct urs_table){ .record_size = record_size };
	memset(append_record(table), 0, record_size);
}

void urs_table_init_tree(struct urs_table *table)
{
	urs_table_init(table, sizeof(struct urs_edge));
	table->is_tree = true;
}

void urs_table_free(struct urs_table *table)
{
	free(table->records);
	free(table->index.slots);
	*table = (struct urs_table){};
}

static bool is_edge(const struct urs_table *table, u32 id, struct urs_edge edge)
{
	const struct urs_edge *stored =
		(const struct urs_edge *)table->records + id;

	return stored->parent == edge.parent && stored->label == edge.label;
}

/*
 * Stacks are added from the root down, so most nodes come right after their
 * parent. Those are found there, and stay out of the index and its cache misses.
 */
static u32 intern_edge(struct urs_table *table, struct urs_edge edge)
{
	u32 hash = urs_hash_u64((u64)edge.label << 32 | edge.parent), at = hash;
	struct urs_table_slot *slot;

	if (!edge.parent && !edge.label)
		return 0;
	if (edge.parent < table->count - 1 &&
	    is_edge(table, edge.parent + 1, edge))
		return edge.parent + 1;
	if (edge.parent != table->count - 1) {
		make_room(&table->index);
		while ((slot = next_candidate(&table->index, hash, &at))->id)
			if (is_edge(table, slot->id, edge))
				return slot->id;
		fill_slot(&table->index, slot, hash, table->count);
	}
	*(struct urs_edge *)append_record(table) = edge;
	return table->count - 1;
}

static u32 intern_record(struct urs_table *table, const void *record)
{
	size_t size = table->record_size;
	u32 hash = XXH3_64bits(record, size), at = hash;
	struct urs_table_slot *slot;

	make_room(&table->index);
	while ((slot = next_candidate(&table->index, hash, &at))->id)
		if (!memcmp(urs_table_get(table, slot->id), record, size))
			return slot->id;
	if (!memcmp(table->records, record, size))
		return 0;
	memcpy(append_record(table), record, size);
	return fill_slot(&table->index, slot, hash, table->count - 1);
}

u32 urs_table_intern(struct urs_table *table, const void *record)
{
	struct urs_edge edge;

	if (!table->is_tree)
		return intern_record(table, record);
	memcpy(&edge, record, sizeof(edge));
	return intern_edge(table, edge);
}

void urs_strings_init(struct urs_strings *strings)
{
	*strings = (struct urs_strings){};
	*urs_vec_push(&strings->all) = urs_strdup("");
}

void urs_strings_free(struct urs_strings *strings)
{
	urs_vec_for_each(text, &strings->all)
		free(*text);
	free(strings->all.items);
	free(strings->index.slots);
	*strings = (struct urs_strings){};
}

u32 urs_strings_intern(struct urs_strings *strings, const char *text)
{
	struct urs_table_slot *slot;
	u32 hash, at;

	if (!text || !*text)
		return 0;
	hash = XXH3_64bits(text, strlen(text));
	at = hash;
	make_room(&strings->index);
	while ((slot = next_candidate(&strings->index, hash, &at))->id)
		if (!strcmp(urs_strings_get(strings, slot->id), text))
			return slot->id;
	*urs_vec_push(&strings->all) = urs_strdup(text);
	return fill_slot(&strings->index, slot, hash, strings->all.count - 1);
}
