// SPDX-License-Identifier: GPL-2.0
#include <linux/sched.h>
#include <asm/unwind.h>

#include "arch/arch.h"

/*
 * An interrupt can find a new kernel thread before its first frame. The walker
 * that follows frame pointers would log a warning at the next step.
 */
static bool has_no_caller(struct unwind_state *state)
{
	struct pt_regs *regs = unwind_get_entry_regs(state, NULL);

	return regs && IS_ENABLED(CONFIG_UNWINDER_FRAME_POINTER) && !regs->bp;
}

unsigned int urs_arch_kernel_chain(struct pt_regs *frame, unsigned long *chain,
				   unsigned int size)
{
	struct unwind_state state;
	unsigned int count = 0;

	/* The frame that perf makes up for a tracepoint lacks this bit, and bp. */
	if (frame && !(frame->flags & X86_EFLAGS_FIXED))
		frame = NULL;
	if (frame)
		chain[count++] = frame->ip;
	for (unwind_start(&state, current, frame, NULL);
	     count < size && !unwind_done(&state); unwind_next_frame(&state)) {
		chain[count] = unwind_get_return_address(&state);
		if (!chain[count])
			break;
		count++;
		if (has_no_caller(&state))
			break;
	}
	return count;
}
