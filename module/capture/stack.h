/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Makes regions into windows, and copies those. Interrupts are off,
 * this is never an NMI, and the task's mm is current->mm.
 */
#ifndef URS_STACK_H
#define URS_STACK_H

#include "base/user_mapping.h"
#include "capture/delta.h"
#include "capture/regions.h"

struct urs_stack {
	struct urs_regions regions;
	struct urs_walk_writer *walks; /* for a window with the flag WALK */
	struct urs_mapping_search search; /* begun by the caller */
	unsigned int count;
	struct urs_extent windows[UREGSAMPLE_MAX_WINDOWS];
	struct urs_encoder encoders[UREGSAMPLE_MAX_WINDOWS];
};

/* Chooses the windows, of at most the session's stack_size together. */
void urs_stack_locate(struct urs_stack *stack,
		      const struct urs_sampling *sampling,
		      struct task_struct *task,
		      const struct urs_user_regs *user,
		      struct urs_walk_writer *walks);

/* Returns false if @output is too small. */
bool urs_stack_encode(struct urs_stack *stack, struct urs_delta *delta,
		      struct urs_room *output);

/* Call this once the record is in the ring. Returns the size of the windows. */
u64 urs_stack_commit(const struct urs_stack *stack);

#endif /* URS_STACK_H */
