// SPDX-License-Identifier: GPL-2.0
/*
 * sigreturn copies the registers from a signal frame on the user's stack, one by
 * one and with interrupts on. A sample meanwhile takes them from that signal
 * frame, if the stack pointer shows which one it is: the old value points to the
 * frame, and the new one is saved in it.
 */
#include <linux/sched/signal.h>
#include <linux/sched/task_stack.h>
#include <linux/sizes.h>
#include <linux/uaccess.h>

#include "base/user_memory.h"
#include "capture/sigreturn.h"

/* A signal frame lies below the vector state, which is 11 KiB with AMX. */
#define SIGNAL_FRAME_REACH SZ_16K
/* The vector state may hold any value, so a match can be false. */
#define SIGNAL_FRAME_TRIES 8

/* Reads the highest signal frame below @top that has saved @sp. */
static bool read_frame_below(unsigned long top, unsigned long sp,
			     struct urs_user_regs *saved)
{
	unsigned long at = top;

	if (top < SIGNAL_FRAME_REACH || top > TASK_SIZE_MAX)
		return false;
	for (int try = 0; try < SIGNAL_FRAME_TRIES; try++) {
		at = urs_user_find_last(top - SIGNAL_FRAME_REACH, at, sp);
		if (!at)
			break;
		if (urs_arch_read_signal_frame(at - urs_arch_saved_sp_offset,
					       saved) &&
		    saved->sp == sp)
			return true;
	}
	return false;
}

static bool is_restored(struct pt_regs *frame, const struct urs_reg_set *saved)
{
	struct urs_reg_set now;

	urs_arch_interrupted_regs(frame, &now);
	return now.mask == saved->mask && !urs_reg_set_differences(&now, saved);
}

enum uregsample_user urs_sigreturn_user_regs(struct urs_user_regs *user)
{
	struct pt_regs *frame = task_pt_regs(current);
	unsigned long sp = untagged_addr(user_stack_pointer(frame));
	const unsigned long tops[] = {
		untagged_addr(current->sas_ss_sp) + current->sas_ss_size,
		sp,
	};
	/* The call clears its number at about the time of its last store. */
	bool has_number = user->syscall != -1;
	bool sp_may_be_new = false;

	for (int i = 0; i < ARRAY_SIZE(tops); i++) {
		if (!read_frame_below(tops[i], sp, user))
			continue;
		/* The frame may also be that of an earlier signal. */
		if (is_restored(frame, &user->regs))
			return UREGSAMPLE_USER_PRESENT;
		sp_may_be_new = true;
	}
	/*
	 * On x86 the call seems to go on while the next signal is delivered. That
	 * leaves sp at the handler's return address, just below the new frame.
	 */
	if (!has_number)
		sp += sizeof(long);
	else if (sp_may_be_new)
		return UREGSAMPLE_USER_FRAME_BUSY;
	if (!urs_arch_read_signal_frame(sp, user))
		return UREGSAMPLE_USER_FRAME_BUSY;
	return UREGSAMPLE_USER_PRESENT;
}
