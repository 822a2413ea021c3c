/* SPDX-License-Identifier: GPL-2.0 */
/* What the client has learnt of stacks: see struct uregsample_stack_top. */
#ifndef URS_KNOWN_TOPS_H
#define URS_KNOWN_TOPS_H

#include <linux/types.h>

#include <uregsample.h>

struct urs_known_tops;

/* Free it with kvfree(). */
int urs_known_tops_create(struct urs_known_tops **tops);

/* For any number of callers at once, while samples are taken. */
int urs_known_tops_set(struct urs_known_tops *tops,
		       const struct uregsample_stack_top *stack);

/*
 * The top of the stack at @sp in the process @pid, or 0. Interrupts are off,
 * this is never an NMI, and the process's mm is current->mm.
 */
unsigned long urs_known_tops_find(const struct urs_known_tops *tops, u32 pid,
				  unsigned long sp);

#endif /* URS_KNOWN_TOPS_H */
