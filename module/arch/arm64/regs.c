// SPDX-License-Identifier: GPL-2.0
/* arm64 registers. Documentation/internals/registers.md explains the entry paths. */
#include <linux/bits.h>
#include <linux/compat.h>
#include <linux/elf-em.h>
#include <linux/errno.h>
#include <linux/perf_regs.h>
#include <linux/sched.h>
#include <linux/sched/task_stack.h>
#include <linux/string.h>
#include <linux/uaccess.h>
#include <linux/unistd.h>
#include <asm/cpufeature.h>
#include <asm/irq_regs.h>
#include <asm/pointer_auth.h>

#include "arch/arch.h"
#include "base/error.h"
#include "base/user_memory.h"

#define ALL_REGS GENMASK_ULL(PERF_REG_ARM64_PC, PERF_REG_ARM64_X0)

#define AARCH32_SP 13
#define AARCH32_LR 14
#define AARCH32_PC 15
#define AARCH32_REGS                                  \
	(GENMASK_ULL(AARCH32_PC, PERF_REG_ARM64_X0) | \
	 GENMASK_ULL(PERF_REG_ARM64_PC, PERF_REG_ARM64_LR))
#define AARCH32_SIGRETURN 119
#define AARCH32_RT_SIGRETURN 173

int urs_arch_init(void)
{
	return 0;
}

void urs_arch_exit(void)
{
}

void urs_arch_describe(struct uregsample_info *info)
{
	info->machine = EM_AARCH64;
	info->supported_user_regs = ALL_REGS;
	info->supported_interrupted_regs = ALL_REGS;
	if (system_supports_address_auth())
		info->pointer_auth_mask = ptrauth_user_pac_mask();
}

u64 urs_arch_default_regs(void)
{
	return ALL_REGS;
}

/*
 * AArch32 keeps its sp and lr in x13 and x14; the frame's sp is a leftover.
 * Like perf, give the three special registers under both sets of numbers.
 */
static void copy_aarch32_regs(struct pt_regs *frame, struct urs_reg_set *regs)
{
	for (int i = 0; i < AARCH32_PC; i++)
		regs->value[i] = (u32)frame->regs[i];
	regs->value[AARCH32_PC] = (u32)frame->pc;
	regs->value[PERF_REG_ARM64_LR] = (u32)frame->compat_lr;
	regs->value[PERF_REG_ARM64_SP] = (u32)frame->compat_sp;
	regs->value[PERF_REG_ARM64_PC] = (u32)frame->pc;
	regs->mask = AARCH32_REGS;
}

void urs_arch_interrupted_regs(struct pt_regs *frame, struct urs_reg_set *regs)
{
	if (compat_user_mode(frame)) {
		copy_aarch32_regs(frame, regs);
		return;
	}
	memcpy(regs->value, frame->regs, sizeof(frame->regs));
	regs->value[PERF_REG_ARM64_SP] = frame->sp;
	regs->value[PERF_REG_ARM64_PC] = frame->pc;
	regs->mask = ALL_REGS;
}

static bool is_sigreturn(int syscall, bool aarch32)
{
	if (aarch32)
		return syscall == AARCH32_SIGRETURN ||
		       syscall == AARCH32_RT_SIGRETURN;
	return syscall == __NR_rt_sigreturn;
}

/* To restart a call, the kernel forgets it first and then restores x0. */
static bool is_restart_code(int x0)
{
	return x0 <= -ERESTARTSYS && x0 >= -ERESTART_RESTARTBLOCK;
}

/*
 * Newer kernels turn interrupts on before they note a call's number. Until then
 * only the code tells that pc is past an svc whose result is not in x0 yet.
 */
static bool may_follow_svc(struct pt_regs *frame)
{
	bool thumb = compat_user_mode(frame) && compat_thumb_mode(frame);
	unsigned int size = thumb ? sizeof(u16) : sizeof(u32);
	u32 instruction = 0;

	if (!urs_user_read(frame->pc - size, &instruction, size))
		return true;
	if (thumb)
		return (instruction & 0xff00) == 0xdf00;
	if (compat_user_mode(frame))
		return (instruction & 0x0f000000) == 0x0f000000;
	return (instruction & 0xffe0001f) == 0xd4000001;
}

enum uregsample_user urs_arch_user_regs(struct task_struct *task,
					bool in_kernel,
					struct urs_user_regs *user)
{
	bool aarch32 = is_compat_thread(task_thread_info(task));
	struct pt_regs *frame = task_pt_regs(task);
	bool may_be_call;

	/* A user mode helper before its exec has never been in user mode. */
	if (!task->mm)
		return UREGSAMPLE_USER_KERNEL_THREAD;

	/* sigreturn checks the mode that it was given only after storing it. */
	user->syscall = frame->syscallno;
	if (is_sigreturn(user->syscall, aarch32) || !user_mode(frame) ||
	    aarch32 != compat_user_mode(frame))
		return UREGSAMPLE_USER_FRAME_BUSY;

	may_be_call = in_kernel && !in_syscall(frame) && may_follow_svc(frame);
	if (may_be_call && is_sigreturn(frame->regs[aarch32 ? 7 : 8], aarch32))
		return UREGSAMPLE_USER_FRAME_BUSY;

	urs_arch_interrupted_regs(frame, &user->regs);
	user->ip = user->regs.value[PERF_REG_ARM64_PC];
	user->sp = untagged_addr(user->regs.value[PERF_REG_ARM64_SP]);
	user->abi = aarch32 ? UREGSAMPLE_ABI_32 : UREGSAMPLE_ABI_64;
	user->compat = aarch32 && in_syscall(frame);
	/* The result replaces x0 at a moment that nothing else marks. */
	if (in_syscall(frame) || may_be_call || is_restart_code(frame->regs[0]))
		user->regs.mask &= ~BIT_ULL(PERF_REG_ARM64_X0);
	/*
	 * A stop at a system call tells the tracer its direction in this register. The
	 * siginfo outlasts a tracer that has just left.
	 */
	if (in_kernel && (task->ptrace || task->last_siginfo))
		user->regs.mask &= ~BIT_ULL(aarch32 ? PERF_REG_ARM64_X12 :
						      PERF_REG_ARM64_X7);
	return UREGSAMPLE_USER_PRESENT;
}

/* Nothing in the frame or next to it tells which exception made it. */
bool urs_arch_entered_by_interrupt(void)
{
	return false;
}

struct urs_signal_regs urs_arch_signal_regs(const struct urs_user_regs *user)
{
	struct urs_signal_regs regs = {
		.arguments = GENMASK_ULL(PERF_REG_ARM64_X2, PERF_REG_ARM64_X0) |
			     BIT_ULL(PERF_REG_ARM64_LR),
		.control = BIT_ULL(PERF_REG_ARM64_SP) |
			   BIT_ULL(PERF_REG_ARM64_PC),
	};

	if (user->abi == UREGSAMPLE_ABI_64) {
		regs.arguments |= BIT_ULL(PERF_REG_ARM64_X29);
	} else {
		regs.arguments |= BIT_ULL(AARCH32_LR);
		regs.control |= BIT_ULL(AARCH32_SP) | BIT_ULL(AARCH32_PC);
	}
	return regs;
}

/* Pseudo-NMIs take the path of other interrupts, and set this too. */
struct pt_regs *urs_arch_interrupt_frame(void)
{
	return get_irq_regs();
}

int urs_arch_precise_prepare(struct perf_event_attr *attr, u64 mask,
			     struct uregsample_error *error)
{
	return urs_refuse(error, -EOPNOTSUPP,
			  "precise: arm64 counters record no precise state");
}

bool urs_arch_precise_regs(struct perf_event *event, struct pt_regs *frame,
			   struct urs_reg_set *regs)
{
	regs->mask = 0;
	return false;
}
