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

/* A ring's pages, as the device maps them. The data comes twice in a row. */
enum {
	CONSUMER_PAGE,
	PRODUCER_PAGE,
	FIRST_DATA_PAGE,
};

unsigned long urs_buffer_span(u32 size)
{
	return FIRST_DATA_PAGE + 2 * (size / PAGE_SIZE);
}

/* Maps @own_pages new pages again and again, until @span are mapped. */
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
		buffer->pages[i] = buffer->pages[i - own_pages];
	/* Pairs with on_fault(). */
	smp_store_release(&buffer->address,
			  vmap(buffer->pages, span, VM_MAP, PAGE_KERNEL));
	return buffer->address ? 0 : -ENOMEM;
}

int urs_buffer_alloc_plain(struct urs_buffer *buffer, size_t size, int node)
{
	unsigned long count = DIV_ROUND_UP(size, PAGE_SIZE);

	return map_pages(buffer, count, count, node);
}

int urs_buffer_alloc_ends(struct urs_buffer *buffer, struct urs_ring *ring,
			  u32 size, int node)
{
	buffer->ring_size = size;
	buffer->producer = alloc_pages_node(node, BUFFER_GFP, 0);
	buffer->consumer = alloc_pages_node(node, BUFFER_GFP, 0);
	if (!buffer->producer || !buffer->consumer)
		return -ENOMEM;
	*ring = (struct urs_ring){
		.size = size,
		.shared_head = page_address(buffer->producer),
		.shared_tail = page_address(buffer->consumer),
	};
	return 0;
}

int urs_buffer_alloc_data(struct urs_buffer *buffer, struct urs_ring *ring,
			  int node)
{
	unsigned long count = buffer->ring_size / PAGE_SIZE;
	int err = map_pages(buffer, count, 2 * count, node);

	ring->data = buffer->address;
	return err;
}

void urs_buffer_free(struct urs_buffer *buffer)
{
	unsigned long i;

	if (buffer->producer)
		put_page(buffer->producer);
	if (buffer->consumer)
		put_page(buffer->consumer);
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
	    vma_pages(vma) !=
		    urs_buffer_span(buffer->ring_size) - PRODUCER_PAGE)
		return -EINVAL;
	return vma->vm_flags & VM_WRITE ? -EPERM : 0;
}

/* The data may be allocated after the producer area has been mapped. */
static vm_fault_t on_fault(struct vm_fault *vmf)
{
	const struct urs_buffer *buffer = vmf->vma->vm_private_data;
	unsigned long index = vmf->pgoff % urs_buffer_span(buffer->ring_size);

	if (index == PRODUCER_PAGE)
		vmf->page = buffer->producer;
	/* Pairs with map_pages(). */
	else if (index >= FIRST_DATA_PAGE && smp_load_acquire(&buffer->address))
		vmf->page = buffer->pages[index - FIRST_DATA_PAGE];
	else
		return VM_FAULT_SIGBUS;
	get_page(vmf->page);
	return 0;
}

static const struct vm_operations_struct producer_operations = {
	.fault = on_fault,
};

int urs_buffer_mmap(struct urs_buffer *buffer, struct vm_area_struct *vma,
		    unsigned long first)
{
	vm_flags_mod(vma, VM_DONTEXPAND | VM_DONTDUMP, 0);
	if (first == CONSUMER_PAGE)
		return vm_insert_page(vma, vma->vm_start, buffer->consumer);
	/* Without VM_MAYWRITE neither mprotect() nor ptrace can write. */
	vm_flags_mod(vma, 0, VM_MAYWRITE);
	vma->vm_private_data = buffer;
	vma->vm_ops = &producer_operations;
	return 0;
}
