/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_RUNTIMES_HOTSPOT_MEMORY_H
#define URS_RUNTIMES_HOTSPOT_MEMORY_H

#include "base/map.h"
#include "maps/live_memory.h"

/*
 * A JVM's memory, through a cache of pages. As with a cursor, a failed read
 * gives zeroes and sets @failed: clear it before a group of reads, and check it
 * after them.
 */
struct urs_jvm_memory {
	struct urs_live_memory *live;
	u64 not_before; /* a page that was read earlier is read again */
	/* Budgets, so that no memory can keep us busy. Without them reads fail. */
	u64 reads_left; /* of the process */
	u64 work_left; /* in units of about one read from the cache */
	int error; /* why the process can no longer be read; or 0 */
	bool failed;
	bool used_old_page; /* since the process could not be read; also sticky */
	struct urs_map pages;
};

void urs_jvm_memory_free(struct urs_jvm_memory *memory);

static inline void urs_jvm_charge(struct urs_jvm_memory *memory, u64 work)
{
	memory->work_left -= urs_min(work, memory->work_left);
	memory->failed |= !memory->work_left;
}

static inline bool urs_jvm_is_over_budget(const struct urs_jvm_memory *memory)
{
	return !memory->reads_left || !memory->work_left;
}

void urs_jvm_read(struct urs_jvm_memory *memory, u64 address, void *bytes,
		  size_t size);
/* Reads one word past the cache. Returns false if it cannot. */
bool urs_jvm_read_now(struct urs_jvm_memory *memory, u64 address, u64 *word);
/* Reads a C string, and cuts it to fit in @size bytes. */
void urs_jvm_read_text(struct urs_jvm_memory *memory, u64 address, char *text,
		       size_t size);

static inline u64 urs_jvm_number(struct urs_jvm_memory *memory, u64 address,
				 size_t size)
{
	u64 value = 0;

	urs_jvm_read(memory, address, &value, size);
	return value;
}

static inline u64 urs_jvm_word(struct urs_jvm_memory *memory, u64 address)
{
	return urs_jvm_number(memory, address, sizeof(u64));
}

#endif
