/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Infers where a stack ends, since a mapping may hold much else besides.
 * A wrong guess wastes bytes or loses frames, but gives no wrong data.
 * Interrupts are off, this is never an NMI, and the task's mm is current->mm.
 */
#ifndef URS_STACK_TOP_H
#define URS_STACK_TOP_H

#include <linux/sizes.h>

#include "arch/arch.h"

/* The largest window whose top is unknown. */
#define URS_UNKNOWN_TOP_SIZE SZ_64K

/* The top of the main stack if @sp is in it, or 0. */
unsigned long urs_main_stack_top(unsigned long sp);

/* The top of the stack of @task that holds @sp, or 0 if that is unknown. */
unsigned long urs_stack_top(struct task_struct *task,
			    const struct urs_user_regs *user, unsigned long sp);

#endif /* URS_STACK_TOP_H */
