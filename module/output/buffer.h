/* SPDX-License-Identifier: GPL-2.0 */
/* The pages of a ring or a cache, and their mappings in the kernel and in readers. */
#ifndef URS_BUFFER_H
#define URS_BUFFER_H

#include <linux/mm_types.h>
#include <linux/topology.h>

#include "output/ring.h"

struct urs_buffer {
	struct page **pages;
	unsigned long own_pages;
	void *address; /* NULL until all the pages are there */

	/* Only a ring has these. */
	u32 ring_size;
	struct page *producer;
	struct page *consumer;
};

/* The node of a CPU that has never been online may not be set up yet. */
static inline int urs_node_of(unsigned int cpu)
{
	return cpu_online(cpu) ? cpu_to_node(cpu) : NUMA_NO_NODE;
}

/*
 * A ring gets its head and its tail first, and can be mapped from then on. Each
 * is for one try: call urs_buffer_free() even on failure.
 */
int urs_buffer_alloc_ends(struct urs_buffer *buffer, struct urs_ring *ring,
			  u32 size, int node);
int urs_buffer_alloc_data(struct urs_buffer *buffer, struct urs_ring *ring,
			  int node);
/* Memory that no reader maps. kvmalloc() would compact memory to get a huge block. */
int urs_buffer_alloc_plain(struct urs_buffer *buffer, size_t size, int node);
void urs_buffer_free(struct urs_buffer *buffer);

/* How many pages of the device's offsets a ring of @size takes. */
unsigned long urs_buffer_span(u32 size);

/* Fills in the sizes and offsets of ring number @layout->index. */
void urs_buffer_describe(u32 size, struct uregsample_ring *layout);

/* Whether @vma may map the area that starts at page @first of a buffer. */
int urs_buffer_check(const struct urs_buffer *buffer,
		     struct vm_area_struct *vma, unsigned long first);
int urs_buffer_mmap(struct urs_buffer *buffer, struct vm_area_struct *vma,
		    unsigned long first);

#endif /* URS_BUFFER_H */
