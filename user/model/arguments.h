/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_MODEL_ARGUMENTS_H
#define URS_MODEL_ARGUMENTS_H

#include "model/user_state.h"

#define URS_ARGUMENTS_MAX 8

/* The integer arguments at a function's entry. */
struct urs_arguments {
	u64 count;
	u64 value[URS_ARGUMENTS_MAX];
};

/*
 * By the task's calling convention. Nothing says how many the function takes,
 * so this gives as many as the convention has registers for, or six from the
 * stack on i386. It stops at the first that is not known.
 */
void urs_arguments_read(const struct urs_user_state *state,
			struct urs_arguments *arguments);

#endif
