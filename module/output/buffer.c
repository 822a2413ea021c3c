// SPDX-License-Identifier: GPL-2.0
/*
 * A mapping holds a reference to each of its pages and to the file. So however
 * it is split, inherited or outlived, neither the pages nor the module go away
 * under it.
 */
#include <linux/mm.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "output/buffer.h"

/* Fail rather than call the OOM killer. */
#define BUFFER_GFP \
	(GFP_KERNEL | __GFP_RETRY_MAYFAIL | __GFP_NOWARN | __GFP_ZERO)

/* A ring's pages. The data is mapped twice in a row. */
enum {
	CONSUMER_PAGE,
	PRODUCER_PAGE,
	FIRST_DATA_PAGE,
};

unsigned long urs_buffer_span(u32 size)
{
	return FIRST_DATA_PAGE + 2 * (size / PAGE_SIZE);
}

/* Past its own pages, the mapping starts again at the first of the data. */
static int map_pages(struct urs_buffer *buffer, unsigned long own_pages,
		     unsigned long span, int node)
{
	unsigned long i;

	buffer->own_pages = own_pages;
	buffer->pages = kvcalloc(span, sizeof(struct page *), GFP_KERNEL);
	if (!buffer->pages)
		return -ENOMEM;
	for (i = 0; i < own_pages; i++) {
		if (fatal_signal_pending(current))
			return -EINTR;
		buffer->pages[i] = alloc_pages_node(node, BUFFER_GFP, 0);
		if (!buffer->pages[i])
			return -ENOMEM;
		cond_resched();
	}
	for (; i < span; i++)
		buffer->pages[i] =
			buffer->pages[i - own_pages + FIRST_DATA_PAGE];
	buffer->address = vmap(buffer->pages, span, VM_MAP, PAGE_KERNEL);
	return buffer->address ? 0 : -ENOMEM;
}

int urs_buffer_alloc_plain(struct urs_buffer *buffer, size_t size, int node)
{
	unsigned long count = DIV_ROUND_UP(size, PAGE_SIZE);

	return map_pages(buffer, count, count, node);
}

int urs_buffer_alloc(struct urs_buffer *buffer, struct urs_ring *ring, u32 size,
		     int node)
{
	int err = map_pages(buffer, FIRST_DATA_PAGE + size / PAGE_SIZE,
			    urs_buffer_span(size), node);

	if (err)
		return err;
	*ring = (struct urs_ring){
		.data = buffer->address + FIRST_DATA_PAGE * PAGE_SIZE,
		.size = size,
		.shared_head = buffer->address + PRODUCER_PAGE * PAGE_SIZE,
		.shared_tail = buffer->address + CONSUMER_PAGE * PAGE_SIZE,
	};
	return 0;
}

void urs_buffer_free(struct urs_buffer *buffer)
{
	unsigned long i;

	if (!buffer->pages)
		return;
	vunmap(buffer->address);
	for (i = 0; i < buffer->own_pages; i++) {
		if (buffer->pages[i])
			put_page(buffer->pages[i]);
		cond_resched();
	}
	kvfree(buffer->pages);
}

void urs_buffer_describe(u32 size, struct uregsample_ring *layout)
{
	u64 first = (u64)layout->index * urs_buffer_span(size);

	layout->data_size = size;
	layout->data_offset = (FIRST_DATA_PAGE - PRODUCER_PAGE) * PAGE_SIZE;
	layout->producer_offset = (first + PRODUCER_PAGE) * PAGE_SIZE;
	layout->producer_size = layout->data_offset + 2ULL * size;
	layout->consumer_offset = (first + CONSUMER_PAGE) * PAGE_SIZE;
	layout->consumer_size = PAGE_SIZE;
}

int urs_buffer_check(const struct urs_buffer *buffer,
		     struct vm_area_struct *vma, unsigned long first)
{
	if (!(vma->vm_flags & VM_MAYSHARE))
		return -EINVAL;
	if (first == CONSUMER_PAGE)
		return vma_pages(vma) == 1 ? 0 : -EINVAL;
	if (first != PRODUCER_PAGE ||
	    vma_pages(vma) != 1 + 2 * (buffer->own_pages - FIRST_DATA_PAGE))
		return -EINVAL;
	return vma->vm_flags & VM_WRITE ? -EPERM : 0;
}

int urs_buffer_mmap(const struct urs_buffer *buffer, struct vm_area_struct *vma,
		    unsigned long first)
{
	unsigned long count = vma_pages(vma);

	/* Without VM_MAYWRITE neither mprotect() nor ptrace can write. */
	vm_flags_mod(vma, VM_DONTEXPAND | VM_DONTDUMP,
		     first == CONSUMER_PAGE ? 0 : VM_MAYWRITE);
	return vm_insert_pages(vma, vma->vm_start, buffer->pages + first,
			       &count);
}
