// SPDX-License-Identifier: GPL-2.0
#include "runtimes/hotspot/memory.h"

#include <errno.h>

#include "source/host.h"

#define PAGE_BYTES 4096
#define PAGES_MAX 512
#define BYTES_FOR_A_UNIT 16

struct page {
	u64 read_at; /* no later than this */
	u8 bytes[PAGE_BYTES];
};

void urs_jvm_memory_free(struct urs_jvm_memory *memory)
{
	urs_map_for_each(slot, &memory->pages)
		free(slot->pointer);
	urs_map_free(&memory->pages);
}

static bool read_live(struct urs_jvm_memory *memory, u64 address, void *bytes,
		      size_t size)
{
	int error;

	if (memory->error || !memory->reads_left)
		return false;
	memory->reads_left--;
	error = memory->live->read(memory->live, address, bytes, size);
	if (error == -ETIMEDOUT)
		memory->reads_left = 0;
	else if (error != -EFAULT)
		memory->error = error;
	return !error;
}

bool urs_jvm_read_now(struct urs_jvm_memory *memory, u64 address, u64 *word)
{
	return read_live(memory, address, word, sizeof(*word));
}

static const struct page *get_page(struct urs_jvm_memory *memory, u64 address)
{
	struct page *page = urs_map_get_pointer(&memory->pages, address);
	struct page *fresh;

	if (page && page->read_at >= memory->not_before)
		return page;
	fresh = urs_need(malloc(sizeof(*fresh)));
	fresh->read_at = urs_host_now();
	if (!read_live(memory, address, fresh->bytes, PAGE_BYTES)) {
		free(fresh);
		if (!memory->error || !page)
			return NULL;
		memory->used_old_page = true;
		return page;
	}
	if (!page && memory->pages.count == PAGES_MAX)
		urs_jvm_memory_free(memory);
	free(page);
	urs_map_set_pointer(&memory->pages, address, fresh);
	return fresh;
}

void urs_jvm_read(struct urs_jvm_memory *memory, u64 address, void *bytes,
		  size_t size)
{
	urs_jvm_charge(memory, 1 + size / BYTES_FOR_A_UNIT);
	for (size_t done = 0, part; done < size; done += part) {
		u64 offset = (address + done) % PAGE_BYTES;
		const struct page *page =
			memory->failed ?
				NULL :
				get_page(memory, address + done - offset);

		if (!page) {
			memory->failed = true;
			memset(bytes, 0, size);
			return;
		}
		part = urs_min(size - done, PAGE_BYTES - offset);
		memcpy((u8 *)bytes + done, page->bytes + offset, part);
	}
}

void urs_jvm_read_text(struct urs_jvm_memory *memory, u64 address, char *text,
		       size_t size)
{
	/* The page after the string's end may not be mapped. */
	size_t first = urs_min(size - 1, PAGE_BYTES - address % PAGE_BYTES);

	urs_jvm_read(memory, address, text, first);
	if (!memchr(text, 0, first))
		urs_jvm_read(memory, address + first, text + first,
			     size - 1 - first);
	text[size - 1] = '\0';
}
