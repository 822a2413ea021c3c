// SPDX-License-Identifier: GPL-2.0
/* The signal frame of 64-bit code, as rt_sigreturn reads it. */
#include <linux/sched/task_stack.h>
#include <linux/signal.h>
#include <asm/sigcontext.h>
#include <asm/sighandling.h>
#include <asm/ucontext.h>

#include "arch/arch.h"
#include "arch/x86/x86.h"
#include "base/user_memory.h"

/* A frame holds a return address, the ucontext and the siginfo. */
#define FPU_STATE_OFFSET \
	ALIGN(sizeof(long) + sizeof(struct ucontext) + sizeof(siginfo_t), 16)

const unsigned int urs_arch_saved_sp_offset =
	offsetof(struct ucontext, uc_mcontext.sp);

bool urs_arch_read_signal_frame(unsigned long sp, struct urs_user_regs *user)
{
	unsigned long flags = task_pt_regs(current)->flags;
	u64 *value = user->regs.value;
	struct sigcontext saved;

	/* The pointer to the FPU's state tells a frame from other data. */
	if (!urs_user_read(sp + offsetof(struct ucontext, uc_mcontext), &saved,
			   sizeof(saved)) ||
	    (unsigned long)saved.fpstate != sp + FPU_STATE_OFFSET ||
	    saved.cs != __USER_CS || saved.ss != __USER_DS)
		return false;

	*user = (struct urs_user_regs){
		.regs.mask = URS_X86_ALL,
		.ip = saved.ip,
		.sp = saved.sp,
		.syscall = -1,
		.abi = UREGSAMPLE_ABI_64,
	};
	value[PERF_REG_X86_AX] = saved.ax;
	value[PERF_REG_X86_BX] = saved.bx;
	value[PERF_REG_X86_CX] = saved.cx;
	value[PERF_REG_X86_DX] = saved.dx;
	value[PERF_REG_X86_SI] = saved.si;
	value[PERF_REG_X86_DI] = saved.di;
	value[PERF_REG_X86_BP] = saved.bp;
	value[PERF_REG_X86_SP] = saved.sp;
	value[PERF_REG_X86_IP] = saved.ip;
	value[PERF_REG_X86_FLAGS] = (flags & ~FIX_EFLAGS) |
				    (saved.flags & FIX_EFLAGS);
	value[PERF_REG_X86_CS] = saved.cs;
	value[PERF_REG_X86_SS] = saved.ss;
	value[PERF_REG_X86_R8] = saved.r8;
	value[PERF_REG_X86_R9] = saved.r9;
	value[PERF_REG_X86_R10] = saved.r10;
	value[PERF_REG_X86_R11] = saved.r11;
	value[PERF_REG_X86_R12] = saved.r12;
	value[PERF_REG_X86_R13] = saved.r13;
	value[PERF_REG_X86_R14] = saved.r14;
	value[PERF_REG_X86_R15] = saved.r15;
	return true;
}
