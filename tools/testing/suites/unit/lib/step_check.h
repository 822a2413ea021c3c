/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_TESTING_STEP_CHECK_H
#define URS_TESTING_STEP_CHECK_H

#include "stepper.h"

/* Of the instructions of a run, at how many the unwinder's stack was ... */
struct step_counts {
	u64 steps;
	u64 wrong; /* in a frame that has no mark, or in claiming the root */
	u64 misguessed; /* wrong in a marked frame */
	u64 incomplete; /* right, but short of the root */
	u64 guessed; /* right, with a marked frame */
	u64 needs_red_zone; /* incomplete only without it */
	u64 compared; /* complete by libunwind too */
	u64 different; /* and not the same */
	int status;
	char *report; /* the first few stacks that differ; the caller frees it */
};

struct step_counts step_check(struct stepper_options options);

/* The path of a build of the stacks program, which the caller frees. */
char *stacks_program(const char *build);

#endif
