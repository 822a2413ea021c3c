/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_BASE_TABLE_H
#define URS_BASE_TABLE_H

#include "base/vec.h"

/*
 * Interning: equal values get the same id, and ids count up from 0. Id 0 is
 * always the value "nothing": a record of zeroes, or the empty string.
 */

struct urs_table_slot {
	u32 hash;
	u32 id;
};

struct urs_table_index {
	struct urs_table_slot *slots;
	u32 capacity;
	u32 count;
};

/* Records of one size, compared as bytes: their type must have no padding. */
struct urs_table {
	void *records;
	u32 count;
	u32 record_size;
	size_t capacity;
	bool is_tree;
	struct urs_table_index index;
};

struct urs_edge {
	u32 parent;
	u32 label;
};

void urs_table_init(struct urs_table *table, size_t record_size);
/* For records laid out as struct urs_edge. Such a table interns faster. */
void urs_table_init_tree(struct urs_table *table);
void urs_table_free(struct urs_table *table);
/* Adding a record invalidates pointers to the others. */
u32 urs_table_intern(struct urs_table *table, const void *record);

static inline const void *urs_table_get(const struct urs_table *table, u32 id)
{
	return (const char *)table->records + (size_t)id * table->record_size;
}

/* C strings. Pointers to them stay valid until the table is freed. */
struct urs_strings {
	URS_VEC(char *) all;
	struct urs_table_index index;
};

void urs_strings_init(struct urs_strings *strings);
void urs_strings_free(struct urs_strings *strings);
/* NULL counts as the empty string. */
u32 urs_strings_intern(struct urs_strings *strings, const char *text);

static inline const char *urs_strings_get(const struct urs_strings *strings,
					  u32 id)
{
	return strings->all.items[id];
}

#endif
