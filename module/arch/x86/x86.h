/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_X86_H
#define URS_X86_H

#include <linux/bits.h>
#include <linux/perf_regs.h>

#include "arch/arch.h"

#define URS_X86_REG(name) BIT_ULL(PERF_REG_X86_##name)
#define URS_X86_R8_TO_R15 GENMASK_ULL(PERF_REG_X86_R15, PERF_REG_X86_R8)
#define URS_X86_SEGMENTS (URS_X86_REG(CS) | URS_X86_REG(SS))
/* No frame holds ds, es, fs or gs. */
#define URS_X86_ALL \
	(GENMASK_ULL(PERF_REG_X86_SS, PERF_REG_X86_AX) | URS_X86_R8_TO_R15)

/* From the task that loads the module. */
void urs_x86_regs_init(void);

void urs_x86_copy_regs(const struct pt_regs *frame, struct urs_reg_set *regs);

/* What this CPU records with a precise event; 0 if it has none. */
u64 urs_x86_precise_supported(void);

#endif /* URS_X86_H */
