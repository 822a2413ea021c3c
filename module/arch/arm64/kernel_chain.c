// SPDX-License-Identifier: GPL-2.0
#include "arch/arch.h"

/* No walker that takes a frame is exported. A step here is only two loads. */
unsigned int urs_arch_kernel_chain(struct pt_regs *frame, unsigned long *chain,
				   unsigned int size)
{
	return 0;
}
