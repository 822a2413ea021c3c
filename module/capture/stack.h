/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which user memory a sample holds, and the copying of it. Interrupts are off,
 * this is never an NMI, and the task's mm is current->mm.
 */
#ifndef URS_STACK_H
#define URS_STACK_H

#include "arch/arch.h"
#include "capture/delta.h"

struct urs_stack {
	unsigned int count;
	struct urs_extent windows[UREGSAMPLE_MAX_WINDOWS];
	struct urs_encoder encoders[UREGSAMPLE_MAX_WINDOWS];
};

/* Chooses the windows, of at most @bound bytes together. */
void urs_stack_locate(struct urs_stack *stack, struct task_struct *task,
		      const struct urs_user_regs *user, u32 bound);

/* Returns false if @output is too small. */
bool urs_stack_encode(struct urs_stack *stack, struct urs_delta *delta,
		      struct urs_room *output);

/* Call this once the record is in the ring. Returns the size of the windows. */
u64 urs_stack_commit(const struct urs_stack *stack);

#endif /* URS_STACK_H */
