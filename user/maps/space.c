// SPDX-License-Identifier: GPL-2.0
#include "maps/space.h"

#include <string.h>

#include "base/alloc.h"

static u64 next_id(void)
{
	static u64 last_id;

	return __atomic_add_fetch(&last_id, 1, __ATOMIC_RELAXED);
}

struct urs_space *urs_space_new(void)
{
	struct urs_space *space = urs_new(struct urs_space);

	space->id = next_id();
	space->references = 1;
	space->mappings = urs_alloc(0, sizeof(*space->mappings));
	return space;
}

struct urs_space *urs_space_ref(struct urs_space *space)
{
	__atomic_add_fetch(&space->references, 1, __ATOMIC_RELAXED);
	return space;
}

static void ref_objects(const struct urs_mapping *mappings, u32 count)
{
	for (u32 i = 0; i < count; i++)
		if (mappings[i].object)
			urs_object_ref(mappings[i].object);
}

static void unref_objects(const struct urs_mapping *mappings, u32 count)
{
	for (u32 i = 0; i < count; i++)
		if (mappings[i].object)
			urs_object_unref(mappings[i].object);
}

void urs_space_unref(struct urs_space *space)
{
	if (!space ||
	    __atomic_sub_fetch(&space->references, 1, __ATOMIC_ACQ_REL))
		return;
	unref_objects(space->mappings, space->count);
	free(space->mappings);
	free(space);
}

static struct urs_space *unshare_space(struct urs_space *space)
{
	struct urs_space *copy;

	if (__atomic_load_n(&space->references, __ATOMIC_ACQUIRE) == 1)
		return space;
	copy = urs_new(struct urs_space);
	copy->references = 1;
	copy->count = space->count;
	copy->mappings = urs_memdup(space->mappings,
				    space->count * sizeof(*space->mappings));
	ref_objects(copy->mappings, copy->count);
	urs_space_unref(space);
	return copy;
}

/* Replaces the mappings from @first up to @last with @count others. */
static void splice_mappings(struct urs_space *space, u32 first, u32 last,
			    const struct urs_mapping *with, u32 count)
{
	ref_objects(with, count);
	unref_objects(&space->mappings[first], last - first);
	space->mappings = urs_realloc(space->mappings, space->count + count,
				      sizeof(*with));
	memmove(&space->mappings[first + count], &space->mappings[last],
		(space->count - last) * sizeof(*with));
	memcpy(&space->mappings[first], with, count * sizeof(*with));
	space->count += count - (last - first);
}

struct urs_space *urs_space_map(struct urs_space *space,
				const struct urs_mapping *mapping)
{
	u32 first = urs_space_search(space, mapping->start), last = first;
	struct urs_mapping pieces[3];
	u32 count = 0;

	if (mapping->start >= mapping->end)
		return space;
	space = unshare_space(space);
	space->id = next_id();
	while (last < space->count &&
	       space->mappings[last].start < mapping->end)
		last++;

	if (first < last && space->mappings[first].start < mapping->start) {
		pieces[count] = space->mappings[first];
		pieces[count++].end = mapping->start;
	}
	pieces[count++] = *mapping;
	if (first < last && space->mappings[last - 1].end > mapping->end) {
		struct urs_mapping *tail = &pieces[count++];

		*tail = space->mappings[last - 1];
		tail->offset = urs_mapping_offset(tail, mapping->end);
		tail->start = mapping->end;
	}
	splice_mappings(space, first, last, pieces, count);
	return space;
}

bool urs_space_overlaps(const struct urs_space *space, u64 start, u64 end)
{
	u32 at = urs_space_search(space, start);

	return at < space->count && space->mappings[at].start < end;
}
