/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_UPROBE_TRAP_H
#define URS_UPROBE_TRAP_H

#include "arch/arch.h"

/*
 * Whether the kernel has changed @user, the registers of @task, to get it past
 * anyone's uprobe. Interrupts are off, and this is never an NMI.
 */
#ifdef CONFIG_UPROBES
bool urs_uprobe_trap_is_open(struct task_struct *task, bool in_kernel,
			     const struct urs_user_regs *user);
#else
static inline bool urs_uprobe_trap_is_open(struct task_struct *task,
					   bool in_kernel,
					   const struct urs_user_regs *user)
{
	return false;
}
#endif

#endif /* URS_UPROBE_TRAP_H */
