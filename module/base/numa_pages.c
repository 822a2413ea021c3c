// SPDX-License-Identifier: GPL-2.0
/*
 * NUMA balancing makes entries PROT_NONE, to learn who touches their pages. The
 * kernel's fast walk refuses those, and a stack's outer frames may stay untouched
 * for good. This is the same walk for just such entries, and safe for the same
 * reason: page tables are freed only after an IPI or an RCU grace period, and
 * interrupts are off. Each entry is read once, and then only its copy is used.
 */
#include <linux/mm.h>
#include <linux/pgtable.h>

#include "base/numa_pages.h"

static struct page *page_of(unsigned long pfn)
{
	return pfn_valid(pfn) ? pfn_to_page(pfn) : NULL;
}

static struct page *find_below_pmd(pmd_t pmd, unsigned long address)
{
	pte_t pte;

	/* A huge page. */
	if (pmd_protnone(pmd))
		return page_of(pmd_pfn(pmd) +
			       ((address & ~PMD_MASK) >> PAGE_SHIFT));
	/* Every leaf counts as bad. */
	if (!pmd_present(pmd) || pmd_bad(pmd))
		return NULL;
	pte = READ_ONCE(*pte_offset_kernel(&pmd, address));
	if (!pte_protnone(pte) || pte_special(pte))
		return NULL;
	return page_of(pte_pfn(pte));
}

struct page *urs_numa_find_page(unsigned long address)
{
	pgd_t *pgdp, pgd;
	p4d_t *p4dp, p4d;
	pud_t *pudp, pud;

	/* With one node, such an entry is a real PROT_NONE. */
	if (!IS_ENABLED(CONFIG_NUMA_BALANCING) || num_online_nodes() < 2)
		return NULL;
	pgdp = pgd_offset(current->mm, address);
	pgd = READ_ONCE(*pgdp);
	if (pgd_none(pgd) || pgd_bad(pgd))
		return NULL;
	p4dp = p4d_offset_lockless(pgdp, pgd, address);
	p4d = READ_ONCE(*p4dp);
	if (p4d_none(p4d) || p4d_bad(p4d))
		return NULL;
	pudp = pud_offset_lockless(p4dp, p4d, address);
	pud = READ_ONCE(*pudp);
	if (!pud_present(pud) || pud_bad(pud))
		return NULL;
	return find_below_pmd(
		READ_ONCE(*pmd_offset_lockless(pudp, pud, address)), address);
}
