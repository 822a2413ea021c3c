// SPDX-License-Identifier: GPL-2.0
/* What arm64 user space knows about the bounds of its stacks. */
#include <linux/perf_regs.h>
#include <linux/sched.h>
#include <linux/signal.h>
#include <linux/sizes.h>
#include <linux/uaccess.h>
#include <asm/sysreg.h>
#include <asm/ucontext.h>

#include "arch/arch.h"
#include "base/user_memory.h"

/* A signal frame ends with the vector state, which SME takes beyond 64 KiB. */
#define SIGNAL_FRAME_REACH SZ_128K
/* The vector state may hold any value, so a match can be false. */
#define SIGNAL_FRAME_TRIES 8

unsigned int urs_arch_red_zone(const struct urs_user_regs *user)
{
	return 0;
}

unsigned long urs_arch_thread_pointer(struct task_struct *task,
				      const struct urs_user_regs *user)
{
	/* AArch64 code sets it without the kernel; AArch32 code has to ask. */
	if (task == current && user->abi == UREGSAMPLE_ABI_64)
		return untagged_addr(read_sysreg(tpidr_el0));
	return untagged_addr(task->thread.uw.tp_value);
}

unsigned long urs_arch_control_block(unsigned long thread_pointer, size_t size)
{
	return thread_pointer - size;
}

unsigned long urs_arch_goroutine(const struct urs_user_regs *user)
{
	if (user->abi != UREGSAMPLE_ABI_64)
		return 0;
	return user->regs.value[PERF_REG_ARM64_X28];
}

/* The saved sp, if @at is uc_stack.ss_sp of a frame on this sigaltstack; or 0. */
static unsigned long saved_sp(unsigned long at, unsigned long base,
			      unsigned long size)
{
	unsigned long context = at - offsetof(struct ucontext, uc_stack);
	stack_t stack;
	u64 sp;

	if (!urs_user_read(at, &stack, sizeof(stack)) ||
	    untagged_addr((unsigned long)stack.ss_sp) != base ||
	    stack.ss_size != size ||
	    !urs_user_read(context + offsetof(struct ucontext, uc_mcontext.sp),
			   &sp, sizeof(sp)))
		return 0;
	return untagged_addr(sp);
}

unsigned long urs_arch_signal_sp(const struct urs_user_regs *user,
				 unsigned long base, unsigned long size)
{
	unsigned long at = base + size;
	unsigned long low = at - min_t(u64, at - user->sp, SIGNAL_FRAME_REACH);

	/* Nothing unwinds AArch32 through a signal frame. */
	if (user->abi != UREGSAMPLE_ABI_64)
		return 0;

	for (int try = 0; try < SIGNAL_FRAME_TRIES; try++) {
		unsigned long sp;

		at = urs_user_find_last(low, at, base);
		if (!at)
			break;
		sp = saved_sp(at, base, size);
		if (sp)
			return sp;
	}
	return 0;
}
