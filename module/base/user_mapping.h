/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_USER_MAPPING_H
#define URS_USER_MAPPING_H

#include <linux/types.h>

/*
 * Looks up mappings of current->mm, without ever waiting. Interrupts are off,
 * and this is never an NMI.
 */
struct urs_mapping_search {
	bool in_kernel;
	bool is_locked;
};

/* Unless the sample is @in_kernel, the CPU holds no spin lock now. */
static inline void urs_mapping_search_begin(struct urs_mapping_search *search,
					    bool in_kernel)
{
	*search = (struct urs_mapping_search){ .in_kernel = in_kernel };
}

/* Where the mapping at @sp ends, if that is known and below @limit; or @limit. */
unsigned long urs_mapping_search_find_end(struct urs_mapping_search *search,
					  unsigned long sp,
					  unsigned long limit);

/* May wake a task, so hold no lock that was not held at the beginning. */
void urs_mapping_search_end(struct urs_mapping_search *search);

#endif /* URS_USER_MAPPING_H */
