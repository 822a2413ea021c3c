/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_NUMA_PAGES_H
#define URS_NUMA_PAGES_H

#include <linux/mm_types.h>

/*
 * The page behind a PROT_NONE entry for the user @address in current->mm, or
 * NULL. Interrupts are off. Nothing holds the page: take a reference, and then
 * ask again.
 */
struct page *urs_numa_find_page(unsigned long address);

#endif /* URS_NUMA_PAGES_H */
