/* SPDX-License-Identifier: GPL-2.0 */
/* Keeps a frame that is being turned into a signal handler's out of samples. */
#ifndef URS_SIGNAL_DELIVERY_H
#define URS_SIGNAL_DELIVERY_H

#include "arch/arch.h"

/* For as long as there are sessions. These sleep. The caller serializes. */
int urs_signal_delivery_watch(void);
void urs_signal_delivery_unwatch(void);
void urs_signal_delivery_exit(void);

/*
 * @user is what urs_arch_user_regs() gave for @task in kernel mode. Withholds
 * the registers that a delivery may be changing. Returns UREGSAMPLE_USER_PRESENT,
 * or UREGSAMPLE_USER_FRAME_BUSY if ip and sp do not belong together.
 * Interrupts are off, and this is never an NMI.
 */
enum uregsample_user urs_signal_delivery_check(struct task_struct *task,
					       struct urs_user_regs *user);

#endif /* URS_SIGNAL_DELIVERY_H */
