/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reads the memory of current->mm. Interrupts are off, and this is never an
 * NMI. No page is faulted in, and only RAM is read: all else counts as absent.
 */
#ifndef URS_USER_MEMORY_H
#define URS_USER_MEMORY_H

#include <linux/types.h>

#define URS_USER_PAGES_BATCH 16

/* A few neighbouring pages, held so that they cannot be freed. */
struct urs_user_pages {
	unsigned long start;
	unsigned long limit;
	unsigned int count;
	struct page *page[URS_USER_PAGES_BATCH];
};

/* At load, and at unload when nothing reads any more. */
void urs_user_memory_init(void);
void urs_user_memory_exit(void);

/* Prepares to read upwards, no further than @limit. */
void urs_user_pages_init(struct urs_user_pages *pages, unsigned long limit);

/* Maps @address up to the end of its page, until the next call. NULL if absent. */
const void *urs_user_pages_map(struct urs_user_pages *pages,
			       unsigned long address);

void urs_user_pages_release(struct urs_user_pages *pages);

/* Returns whether all @size bytes were there. */
bool urs_user_read(unsigned long address, void *buffer, size_t size);

/* The highest multiple of 4 in [low, high) at which @value lies, or 0. */
unsigned long urs_user_find_last(unsigned long low, unsigned long high,
				 u32 value);

#endif /* URS_USER_MEMORY_H */
