// SPDX-License-Identifier: GPL-2.0
#include <linux/sched.h>
#include <asm/unwind.h>

#include "arch/arch.h"

unsigned int urs_arch_kernel_chain(struct pt_regs *frame, unsigned long *chain,
				   unsigned int size)
{
	struct unwind_state state;
	unsigned int count = 1;

	/* The frame that perf makes up for a tracepoint lacks this bit, and bp. */
	if (!(frame->flags & X86_EFLAGS_FIXED))
		return 0;
	chain[0] = frame->ip;
	for (unwind_start(&state, current, frame, NULL);
	     count < size && !unwind_done(&state); unwind_next_frame(&state)) {
		chain[count] = unwind_get_return_address(&state);
		if (!chain[count])
			break;
		count++;
	}
	return count;
}
