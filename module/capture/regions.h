/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finds what a sample should hold: the stacks in use, what the session's stack_ops
 * ask for, and the walk of the process's recipe. Interrupts are off, this is never
 * an NMI, and the task's mm is current->mm.
 */
#ifndef URS_REGIONS_H
#define URS_REGIONS_H

#include "arch/arch.h"
#include "base/user_memory.h"
#include "recipe/interpreter.h"
#include "sampling.h"

/* What becomes a window, before the limits apply. */
struct urs_region {
	unsigned long sp; /* or the start of data */
	unsigned long top; /* 0 if unknown */
	u16 flags; /* UREGSAMPLE_WINDOW_* */
	unsigned long bound; /* of an unknown top; stack.c sets it */
};

struct urs_regions {
	unsigned int count;
	struct urs_region items[UREGSAMPLE_MAX_WINDOWS];
	u32 walk_size; /* of the writer's output; 0 if no recipe has run */

	/* Scratch space. */
	struct task_struct *task;
	const struct urs_user_regs *user;
	struct urs_run run;
	unsigned long held; /* a bit for each of @pages that is in use */
	struct urs_user_pages pages[URS_RUN_PAGES];
};

/* Without @walks, no recipe runs. */
void urs_regions_find(struct urs_regions *regions,
		      const struct urs_sampling *sampling,
		      struct task_struct *task,
		      const struct urs_user_regs *user,
		      struct urs_walk_writer *walks);

/* Whether [@start, @end) overlaps the arguments and the environment. */
static inline bool urs_overlaps_arguments(unsigned long start,
					  unsigned long end)
{
	unsigned long first = READ_ONCE(current->mm->start_stack);

	return end > first &&
	       start < max(first, READ_ONCE(current->mm->env_end));
}

#endif /* URS_REGIONS_H */
