// SPDX-License-Identifier: GPL-2.0
/* The signal frame of AArch64 code, as rt_sigreturn reads it. */
#include <linux/compat.h>
#include <linux/perf_regs.h>
#include <linux/signal.h>
#include <linux/uaccess.h>
#include <asm/sigcontext.h>
#include <asm/ucontext.h>

#include "arch/arch.h"
#include "base/user_memory.h"

/* A frame holds the siginfo, and then the ucontext. */
#define SAVED(field) \
	(sizeof(siginfo_t) + offsetof(struct ucontext, uc_mcontext.field))

/* x0 to x30, sp and pc are saved in the order of perf's numbers. */
static_assert(SAVED(pc) - SAVED(regs) == PERF_REG_ARM64_PC * sizeof(u64));

const unsigned int urs_arch_saved_sp_offset = SAVED(sp);

bool urs_arch_read_signal_frame(unsigned long sp, struct urs_user_regs *user)
{
	u64 *value = user->regs.value;
	struct _aarch64_ctx first;

	/* The header of the vector registers tells a frame from other data. */
	if (is_compat_task() || !IS_ALIGNED(sp, 16) ||
	    !urs_user_read(sp + SAVED(__reserved), &first, sizeof(first)) ||
	    first.magic != FPSIMD_MAGIC ||
	    first.size != sizeof(struct fpsimd_context) ||
	    !urs_user_read(sp + SAVED(regs), value,
			   (PERF_REG_ARM64_PC + 1) * sizeof(u64)))
		return false;

	user->regs.mask = GENMASK_ULL(PERF_REG_ARM64_PC, PERF_REG_ARM64_X0);
	user->ip = value[PERF_REG_ARM64_PC];
	user->sp = untagged_addr(value[PERF_REG_ARM64_SP]);
	user->syscall = -1;
	user->abi = UREGSAMPLE_ABI_64;
	user->compat = false;
	return true;
}
