/* SPDX-License-Identifier: GPL-2.0 */
/* The module's interpreter and the tools' decoder, joined as by one ring. */
#ifndef URS_TESTING_NATIVE_RECIPE_H
#define URS_TESTING_NATIVE_RECIPE_H

#include <sys/types.h>

#include "../../../../../module/recipe/interpreter.h"
#include "model/machine.h"
#include "source/device/walk_decoder.h"

/* What the module would know of the sampled thread. */
struct recipe_target {
	pid_t tid; /* whose memory is read, unless there is @map */
	/* Returns the URS_RUN_PAGE bytes at @address, or NULL. */
	const void *(*map)(u64 address);
	u64 owner; /* differs for each process, and after an exec */
	struct urs_regs regs;
	u64 thread_pointer;
	u64 start_code;
	u64 arguments_start, arguments_end;
};

struct native_recipe {
	struct urs_run run;
	struct urs_walk_decoder decoder;
	const struct recipe_target *target;
	u32 stack_size;
	bool loses_records; /* the caller's to set: as if the ring were full */

	/* Of the last run. */
	u32 size; /* bytes of output */
	u32 steps;
	u32 page_count; /* pages that the module would have had to find */
	u64 pages[URS_RUN_PAGES][URS_RUN_PAGE / sizeof(u64)];
};

struct native_recipe *native_recipe_new(u32 stack_size);
void native_recipe_free(struct native_recipe *ring);

/* For a 64-bit thread that ptrace has stopped. */
void native_recipe_target(pid_t tid, struct recipe_target *target);

/*
 * Exits with the reason if the module would refuse the recipe. The result is
 * valid until the next call. Unlike the module, this faults absent pages in.
 */
struct urs_recipe_walk native_recipe_run(struct native_recipe *ring,
					 const struct uregsample_stack_op *ops,
					 u32 count,
					 const struct recipe_target *target);

#endif
