// SPDX-License-Identifier: GPL-2.0
/* What x86 user space knows about the bounds of its stacks. */
#include <linux/nospec.h>
#include <linux/sched.h>
#include <linux/signal.h>
#include <linux/sizes.h>
#include <asm/desc.h>
#include <asm/fsgsbase.h>
#include <asm/sigcontext.h>
#include <asm/ucontext.h>

#include "arch/arch.h"
#include "arch/x86/x86.h"
#include "base/user_memory.h"

#define RED_ZONE 128
/* A signal frame lies below the FPU's state, which is 11 KiB with AMX. */
#define SIGNAL_FRAME_REACH SZ_32K
/* The FPU's state may hold any value, so a match can be false. */
#define SIGNAL_FRAME_TRIES 8

unsigned int urs_arch_red_zone(const struct urs_user_regs *user)
{
	return user->abi == UREGSAMPLE_ABI_64 ? RED_ZONE : 0;
}

static unsigned long thread_pointer_32(struct task_struct *task)
{
	unsigned int selector = task->thread.gsindex;
	unsigned int entry;

	if (task == current)
		savesegment(gs, selector);
	entry = ((u16)selector >> 3) - GDT_ENTRY_TLS_MIN;
	if (selector & SEGMENT_LDT || entry >= GDT_ENTRY_TLS_ENTRIES)
		return 0;
	entry = array_index_nospec(entry, GDT_ENTRY_TLS_ENTRIES);
	return get_desc_base(&task->thread.tls_array[entry]);
}

unsigned long urs_arch_thread_pointer(struct task_struct *task,
				      const struct urs_user_regs *user)
{
	if (user->abi == UREGSAMPLE_ABI_32)
		return thread_pointer_32(task);
	/* With FSGSBASE, user code can change the base without a system call. */
	if (task == current && boot_cpu_has(X86_FEATURE_FSGSBASE))
		return rdfsbase();
	return task->thread.fsbase;
}

unsigned long urs_arch_control_block(unsigned long thread_pointer, size_t size)
{
	return thread_pointer;
}

unsigned long urs_arch_goroutine(const struct urs_user_regs *user)
{
	if (!(user->regs.mask & URS_X86_REG(R14)))
		return 0;
	return user->regs.value[PERF_REG_X86_R14];
}

/* The saved sp, if @at is uc_stack.ss_sp of a frame on this sigaltstack; or 0. */
static unsigned long saved_sp_64(unsigned long at, unsigned long base,
				 unsigned long size)
{
	struct ucontext context;

	if (!urs_user_read(at - offsetof(struct ucontext, uc_stack), &context,
			   sizeof(context)) ||
	    (unsigned long)context.uc_stack.ss_sp != base ||
	    context.uc_stack.ss_size != size)
		return 0;
	return context.uc_mcontext.sp;
}

/* The saved sp, if @at is the cs of a 32-bit frame, which holds esp twice; or 0. */
static unsigned long saved_sp_32(unsigned long at)
{
	struct sigcontext_32 context;

	if (!urs_user_read(at - offsetof(struct sigcontext_32, cs), &context,
			   sizeof(context)) ||
	    context.ss != __USER_DS || context.sp != context.sp_at_signal)
		return 0;
	return context.sp;
}

unsigned long urs_arch_signal_sp(const struct urs_user_regs *user,
				 unsigned long base, unsigned long size)
{
	bool wide = user->abi == UREGSAMPLE_ABI_64;
	unsigned long at = base + size;
	unsigned long low = at - min_t(u64, at - user->sp, SIGNAL_FRAME_REACH);

	for (int try = 0; try < SIGNAL_FRAME_TRIES; try++) {
		unsigned long sp;

		at = urs_user_find_last(low, at, wide ? base : __USER32_CS);
		if (!at)
			break;
		sp = wide ? saved_sp_64(at, base, size) : saved_sp_32(at);
		if (sp)
			return sp;
	}
	return 0;
}
