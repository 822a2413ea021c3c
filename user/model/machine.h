/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_MODEL_MACHINE_H
#define URS_MODEL_MACHINE_H

#include "base/types.h"

/* The instruction set that a task was running. */
enum urs_machine {
	URS_MACHINE_X86_64,
	URS_MACHINE_I386,
	URS_MACHINE_ARM64,
	URS_MACHINE_ARM,
};

#ifdef __aarch64__
#define URS_MACHINE_NATIVE URS_MACHINE_ARM64
#else
#define URS_MACHINE_NATIVE URS_MACHINE_X86_64
#endif

/* Registers have perf's numbers, here for every machine at once. */
enum urs_x86_reg {
	URS_X86_AX,
	URS_X86_BX,
	URS_X86_CX,
	URS_X86_DX,
	URS_X86_SI,
	URS_X86_DI,
	URS_X86_BP,
	URS_X86_SP,
	URS_X86_IP,
	URS_X86_FLAGS,
	URS_X86_CS,
	URS_X86_SS,
	URS_X86_DS,
	URS_X86_ES,
	URS_X86_FS,
	URS_X86_GS,
	URS_X86_R8,
	URS_X86_R9,
	URS_X86_R10,
	URS_X86_R11,
	URS_X86_R12,
	URS_X86_R13,
	URS_X86_R14,
	URS_X86_R15,
};

/* x0 to x28 are 0 to 28. An AArch32 task has r0 to r12, and these three. */
enum urs_arm64_reg {
	URS_ARM64_FP = 29,
	URS_ARM64_LR,
	URS_ARM64_SP,
	URS_ARM64_PC,
};

#define URS_REGS_MAX 33

struct urs_regs {
	enum urs_machine machine;
	u64 valid; /* bit N: value[N] is the task's true value */
	u64 value[URS_REGS_MAX];
};

struct urs_machine_info {
	const char *name;
	u8 word_size;
	u8 ip;
	u8 sp;
	u64 general_regs; /* a mask: all but the segment registers */
	/* NULL where the machine has no such register. */
	const char *reg_names[URS_REGS_MAX];
};

extern const struct urs_machine_info urs_machines[];

/* The machine of a 32-bit task under a kernel for @machine. */
static inline enum urs_machine urs_machine_compat(enum urs_machine machine)
{
	return machine >= URS_MACHINE_ARM64 ? URS_MACHINE_ARM :
					      URS_MACHINE_I386;
}

static inline bool urs_regs_have(const struct urs_regs *regs, unsigned int reg)
{
	return regs->valid & BIT_ULL(reg);
}

#endif
