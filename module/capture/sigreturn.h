/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SIGRETURN_H
#define URS_SIGRETURN_H

#include "arch/arch.h"

/*
 * For current, when urs_arch_user_regs() has just found it in sigreturn. Gives
 * the registers with which the task will go on, and UREGSAMPLE_USER_PRESENT; or
 * else UREGSAMPLE_USER_FRAME_BUSY. Interrupts are off, and this is never an NMI.
 */
enum uregsample_user urs_sigreturn_user_regs(struct urs_user_regs *user);

#endif /* URS_SIGRETURN_H */
