/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_CHECK_KNOWN_LOOP_H
#define URS_CHECK_KNOWN_LOOP_H

#include "model/machine.h"

/*
 * Loops whose registers are known at every instruction. They switch between two
 * sets of values, so that a frame that mixes two moments shows.
 */

/* Each stores its return address in *@started once it is known. Neither returns. */
void urs_known_loop_computing(u64 *started);
void urs_known_loop_calling_the_kernel(u64 *started);

/* Whether a started loop can have these registers. Unknown ones never count. */
bool urs_known_loop_can_have(const struct urs_regs *regs);

#endif
