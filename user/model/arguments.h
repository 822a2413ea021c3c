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
 * Reads the arguments by the task's calling convention. Their number is not
 * known, so it reads every argument register, or six stack words on i386, and
 * stops at the first value that the sample lacks.
 */
void urs_arguments_read(const struct urs_user_state *state,
			struct urs_arguments *arguments);

#endif
