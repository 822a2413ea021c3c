// SPDX-License-Identifier: GPL-2.0
#include "base/map.h"

#include "base/alloc.h"

#define FIRST_CAPACITY 16

static void grow(struct urs_map *map)
{
	struct urs_map old = *map;

	map->capacity = old.capacity ? old.capacity * 2 : FIRST_CAPACITY;
	map->slots = urs_alloc(map->capacity, sizeof(*map->slots));
	for (size_t i = 0; i < old.capacity; i++)
		if (old.slots[i].value)
			*urs_map_probe(map, old.slots[i].key) = old.slots[i];
	free(old.slots);
}

void urs_map_set(struct urs_map *map, u64 key, u64 value)
{
	struct urs_map_slot *slot;

	if (!value) {
		urs_map_remove(map, key);
		return;
	}
	if ((map->count + 1) * 3 > map->capacity * 2)
		grow(map);
	slot = urs_map_probe(map, key);
	map->count += !slot->value;
	slot->key = key;
	slot->value = value;
}

void urs_map_set_pointer(struct urs_map *map, u64 key, void *pointer)
{
	urs_map_set(map, key, (uintptr_t)pointer);
}

void urs_map_remove(struct urs_map *map, u64 key)
{
	size_t mask = map->capacity - 1, gap;

	if (!urs_map_get(map, key))
		return;
	gap = urs_map_probe(map, key) - map->slots;
	/* Close the gap, or probes would stop short of the keys behind it. */
	for (size_t at = (gap + 1) & mask; map->slots[at].value;
	     at = (at + 1) & mask) {
		size_t first_probe = urs_hash_u64(map->slots[at].key) & mask;

		if (((at - first_probe) & mask) >= ((at - gap) & mask)) {
			map->slots[gap] = map->slots[at];
			gap = at;
		}
	}
	map->slots[gap].value = 0;
	map->count--;
}

void urs_map_free(struct urs_map *map)
{
	free(map->slots);
	*map = (struct urs_map){};
}

struct urs_map_slot *urs_map_next(const struct urs_map *map,
				  struct urs_map_slot *slot)
{
	for (size_t at = slot ? (size_t)(slot - map->slots) + 1 : 0;
	     at < map->capacity; at++)
		if (map->slots[at].value)
			return &map->slots[at];
	return NULL;
}
