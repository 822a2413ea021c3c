/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Runs stack_ops and recipes, as uregsample.h specifies them. It knows the
 * sampled task only through struct urs_run_ops, so it also runs in user space.
 * In the module, interrupts are off and this is never an NMI.
 */
#ifndef URS_INTERPRETER_H
#define URS_INTERPRETER_H

#include "walk.h"

#define URS_RUN_PAGE 4096U
/* How many pages a run may have mapped at once. */
#define URS_RUN_PAGES 16

struct urs_run;

struct urs_run_ops {
	/*
	 * Maps the URS_RUN_PAGE bytes at @address, in place of what @slot had.
	 * Returns NULL if they are absent.
	 */
	const void *(*map)(struct urs_run *run, unsigned int slot, u64 address);
	/* Executes REGISTER, THREAD_POINTER, START_CODE, STACK or DATA. */
	bool (*execute)(struct urs_run *run,
			const struct uregsample_stack_op *op, u64 *x, u64 a,
			u64 b);
};

struct urs_run {
	/* The caller fills in these. */
	const struct urs_run_ops *ops;
	struct urs_walk_writer *writer; /* begun; NULL for stack_ops */
	u64 arguments_start; /* no byte from here ... */
	u64 arguments_end; /* ... to here is read */

	s32 steps; /* that are left */
	bool is_full;
	u64 v[UREGSAMPLE_STACK_VARIABLES];
	/* Pages are replaced in turn. A hint is where to look for one. */
	u8 next_slot;
	u8 slot_hints[256];
	u64 page_addresses[URS_RUN_PAGES];
	const u8 *pages[URS_RUN_PAGES];
};

/* The program has passed urs_program_check(). */
enum uregsample_walk_end urs_run_program(struct urs_run *run,
					 const struct uregsample_stack_op *ops,
					 unsigned int count, u32 steps);

/*
 * Afterwards the run uses none of the pages that were mapped for it. That holds
 * under speculation too: they may be another process's, or free.
 */
static inline void urs_run_forget_pages(struct urs_run *run)
{
	memset(run->page_addresses, 0xff, sizeof(run->page_addresses));
	memset(run->pages, 0, sizeof(run->pages));
}

#endif /* URS_INTERPRETER_H */
