// SPDX-License-Identifier: GPL-2.0
#include <linux/stacktrace.h>

#include "arch/arch.h"

/* No walker that takes a frame is exported. A step here is only two loads. */
unsigned int urs_arch_kernel_chain(struct pt_regs *frame, unsigned long *chain,
				   unsigned int size)
{
	return stack_trace_save(chain, size, 0);
}
