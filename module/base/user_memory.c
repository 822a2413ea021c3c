// SPDX-License-Identifier: GPL-2.0
/*
 * A no-fault copy would also read device memory, where a read has effects and
 * on arm64 can abort. The fast page-table walk gives only ordinary pages, which
 * are then read through the kernel's own mapping.
 */
#include <linux/irq_work.h>
#include <linux/mm.h>
#include <linux/percpu.h>
#include <linux/uaccess.h>
#include <linux/workqueue.h>

#include "base/numa_pages.h"
#include "base/user_memory.h"

/*
 * A page that was unmapped while we read it is ours to free. That takes locks
 * which must not nest in the run queue's, and which sleep on PREEMPT_RT. So
 * such a page waits here for a worker. Only the CPU itself fills its slots.
 */
struct deferred_pages {
	atomic_t count;
	struct page *pages[2 * URS_USER_PAGES_BATCH];
};

static DEFINE_PER_CPU(struct deferred_pages, deferred_pages);

static void free_deferred_pages(struct work_struct *work)
{
	unsigned int cpu, i;

	for_each_possible_cpu(cpu) {
		struct deferred_pages *deferred =
			per_cpu_ptr(&deferred_pages, cpu);

		for (i = 0; i < ARRAY_SIZE(deferred->pages); i++) {
			struct page *page = xchg(&deferred->pages[i], NULL);

			if (page) {
				put_page(page);
				atomic_dec(&deferred->count);
			}
		}
	}
}

static DECLARE_WORK(free_work, free_deferred_pages);
static struct irq_work free_irq_work;

static void wake_worker(struct irq_work *work)
{
	queue_work(system_dfl_wq, &free_work);
}

static bool can_defer_a_batch(void)
{
	return atomic_read(&this_cpu_ptr(&deferred_pages)->count) <=
	       URS_USER_PAGES_BATCH;
}

static void drop_page(struct page *page)
{
	struct deferred_pages *deferred = this_cpu_ptr(&deferred_pages);
	unsigned int i;

	/* A device's driver must hear of every put, not only of the last. */
	if (!is_zone_device_page(page) &&
	    atomic_add_unless(&compound_head(page)->_refcount, -1, 1))
		return;
	atomic_inc(&deferred->count);
	for (i = 0; i < ARRAY_SIZE(deferred->pages); i++) {
		if (!cmpxchg(&deferred->pages[i], NULL, page))
			break;
	}
	irq_work_queue(&free_irq_work);
}

void urs_user_memory_init(void)
{
	free_irq_work = IRQ_WORK_INIT_HARD(wake_worker);
}

void urs_user_memory_exit(void)
{
	irq_work_sync(&free_irq_work);
	flush_work(&free_work);
}

void urs_user_pages_init(struct urs_user_pages *pages, unsigned long limit)
{
	pages->start = 0;
	pages->limit = min_t(unsigned long, limit, TASK_SIZE_MAX);
	pages->count = 0;
}

void urs_user_pages_release(struct urs_user_pages *pages)
{
	while (pages->count)
		drop_page(pages->page[--pages->count]);
}

/* Holds the anonymous page at @address that NUMA balancing has hidden, if any. */
static struct page *hold_hidden_page(unsigned long address)
{
	struct page *page = urs_numa_find_page(address);
	struct page *head;

	if (!page || is_zone_device_page(page))
		return NULL;
	head = compound_head(page);
	if (!get_page_unless_zero(head))
		return NULL;
	/* Until now the page could be freed, split or used for something else. */
	if (compound_head(page) == head &&
	    urs_numa_find_page(address) == page && PageAnon(head))
		return page;
	drop_page(head);
	return NULL;
}

static void hold_pages(struct urs_user_pages *pages, unsigned long start)
{
	int count = min_t(unsigned long, URS_USER_PAGES_BATCH,
			  DIV_ROUND_UP(pages->limit - start, PAGE_SIZE));

	if (!can_defer_a_batch())
		return;
	/* Nothing can fault, but access_ok() warns in an interrupt without this. */
	pagefault_disable();
	count = get_user_pages_fast_only(start, count, 0, pages->page);
	pagefault_enable();
	pages->start = start;
	if (count <= 0) {
		pages->page[0] = hold_hidden_page(start);
		count = !!pages->page[0];
	}
	pages->count = count;
}

/*
 * memfd_secret() takes its pages out of the kernel's mapping, and before 6.9
 * the fast walk gives them out all the same.
 */
static bool is_readable(struct page *page)
{
	char byte;

	return !is_zone_device_page(page) &&
	       !copy_from_kernel_nofault(&byte, page_address(page), 1);
}

const void *urs_user_pages_map(struct urs_user_pages *pages,
			       unsigned long address)
{
	unsigned long index = (address - pages->start) >> PAGE_SHIFT;

	if (address >= pages->limit)
		return NULL;
	if (index >= pages->count) {
		urs_user_pages_release(pages);
		hold_pages(pages, address & PAGE_MASK);
		if (!pages->count)
			return NULL;
		index = 0;
	}
	if (!is_readable(pages->page[index]))
		return NULL;
	return page_address(pages->page[index]) + offset_in_page(address);
}

bool urs_user_read(unsigned long address, void *buffer, size_t size)
{
	struct urs_user_pages pages;

	urs_user_pages_init(&pages, address + size);
	while (size) {
		size_t step = min_t(size_t, size,
				    PAGE_SIZE - offset_in_page(address));
		const void *bytes = urs_user_pages_map(&pages, address);

		if (!bytes)
			break;
		memcpy(buffer, bytes, step);
		buffer += step;
		address += step;
		size -= step;
	}
	urs_user_pages_release(&pages);
	return !size;
}

/* As urs_user_find_last(), within one page. */
static unsigned long find_in_page(unsigned long low, unsigned long high,
				  u32 value)
{
	size_t count = (high - low) / sizeof(u32);
	struct urs_user_pages pages;
	const u32 *words;

	urs_user_pages_init(&pages, high);
	words = urs_user_pages_map(&pages, low);
	while (words && count && READ_ONCE(words[count - 1]) != value)
		count--;
	urs_user_pages_release(&pages);
	return words && count ? low + (count - 1) * sizeof(u32) : 0;
}

unsigned long urs_user_find_last(unsigned long low, unsigned long high,
				 u32 value)
{
	if (low >= high || high > TASK_SIZE_MAX)
		return 0;
	low = ALIGN(low, sizeof(u32));
	high = ALIGN(high, sizeof(u32));
	while (high > low) {
		unsigned long from = max(low, (high - 1) & PAGE_MASK);
		unsigned long found = find_in_page(from, high, value);

		if (found)
			return found;
		high = from;
	}
	return 0;
}
