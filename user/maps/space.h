/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_MAPS_SPACE_H
#define URS_MAPS_SPACE_H

#include "object/object.h"

/* One executable mapping. */
struct urs_mapping {
	u64 start;
	u64 end;
	u64 offset; /* in the file, of @start */
	struct urs_object *object; /* NULL for anonymous memory: JIT code */
};

/*
 * The code that a process had mapped at one moment. A space never changes
 * while someone else holds a reference, so any thread may read it.
 */
struct urs_space {
	u64 id; /* not 0; the same id always means the same mappings */
	int references;
	u32 count;
	struct urs_mapping *mappings; /* ascending, disjoint */
};

struct urs_space *urs_space_new(void);
struct urs_space *urs_space_ref(struct urs_space *space);
void urs_space_unref(struct urs_space *space);

/*
 * Puts @mapping over whatever was there. Takes over the caller's reference
 * to @space and returns one to the result, which is a copy if @space was
 * shared. The result holds its own reference to the object.
 */
struct urs_space *urs_space_map(struct urs_space *space,
				const struct urs_mapping *mapping);
bool urs_space_overlaps(const struct urs_space *space, u64 start, u64 end);

/* The index of the first mapping that ends above @address. */
static inline u32 urs_space_search(const struct urs_space *space, u64 address)
{
	u32 low = 0, high = space->count;

	while (low < high) {
		u32 middle = low + (high - low) / 2;

		if (space->mappings[middle].end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static inline const struct urs_mapping *
urs_space_find(const struct urs_space *space, u64 address)
{
	u32 at = urs_space_search(space, address);

	if (at == space->count || space->mappings[at].start > address)
		return NULL;
	return &space->mappings[at];
}

static inline bool urs_mapping_is_file(const struct urs_mapping *mapping)
{
	return mapping->object && !urs_object_is_jit(mapping->object);
}

static inline u64 urs_mapping_offset(const struct urs_mapping *mapping,
				     u64 address)
{
	return address - mapping->start + mapping->offset;
}

#endif
