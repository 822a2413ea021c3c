// SPDX-License-Identifier: GPL-2.0
/* x86-64 registers. Documentation/internals/registers.md explains the entry paths. */
#include <linux/bits.h>
#include <linux/elf-em.h>
#include <linux/perf_regs.h>
#include <linux/sched.h>
#include <linux/sched/task_stack.h>
#include <linux/sizes.h>
#include <linux/unistd.h>
#include <asm/desc.h>
#include <asm/trapnr.h>
#include <asm/vdso.h>

#include "arch/arch.h"
#include "arch/x86/x86.h"
#include "base/user_memory.h"

/* The tables of these numbers are not among a module's headers everywhere. */
#define IA32_SIGRETURN 119
#define IA32_RT_SIGRETURN 173
#define X32_RT_SIGRETURN (__X32_SYSCALL_BIT | 513)

/* The entry code of all vectors lies this close together. */
#define ENTRY_CODE_REACH SZ_64K

static unsigned long syscall_entry_point __read_mostly;
/* The entry code of int3, or zeroes if that is unknown. */
static unsigned long breakpoint_entry_start __read_mostly;
static unsigned long breakpoint_entry_end __read_mostly;

void urs_arch_describe(struct uregsample_info *info)
{
	info->machine = EM_X86_64;
	info->supported_user_regs = URS_X86_ALL;
	info->supported_interrupted_regs = URS_X86_ALL;
	info->supported_precise_regs = urs_x86_precise_supported();
}

u64 urs_arch_default_regs(void)
{
	return URS_X86_ALL & ~URS_X86_SEGMENTS;
}

/* By field: FRED keeps the event's details beside the two selectors. */
void urs_x86_copy_regs(const struct pt_regs *frame, struct urs_reg_set *regs)
{
	u64 *value = regs->value;

	value[PERF_REG_X86_AX] = frame->ax;
	value[PERF_REG_X86_BX] = frame->bx;
	value[PERF_REG_X86_CX] = frame->cx;
	value[PERF_REG_X86_DX] = frame->dx;
	value[PERF_REG_X86_SI] = frame->si;
	value[PERF_REG_X86_DI] = frame->di;
	value[PERF_REG_X86_BP] = frame->bp;
	value[PERF_REG_X86_SP] = frame->sp;
	value[PERF_REG_X86_IP] = frame->ip;
	value[PERF_REG_X86_FLAGS] = frame->flags;
	value[PERF_REG_X86_CS] = (u16)frame->cs;
	value[PERF_REG_X86_SS] = (u16)frame->ss;
	value[PERF_REG_X86_R8] = frame->r8;
	value[PERF_REG_X86_R9] = frame->r9;
	value[PERF_REG_X86_R10] = frame->r10;
	value[PERF_REG_X86_R11] = frame->r11;
	value[PERF_REG_X86_R12] = frame->r12;
	value[PERF_REG_X86_R13] = frame->r13;
	value[PERF_REG_X86_R14] = frame->r14;
	value[PERF_REG_X86_R15] = frame->r15;
	regs->mask = URS_X86_ALL;
}

void urs_arch_interrupted_regs(struct pt_regs *frame, struct urs_reg_set *regs)
{
	urs_x86_copy_regs(frame, regs);
	if (!user_mode(frame) || user_64bit_mode(frame))
		return;

	/* In 32-bit code the upper halves and r8 to r15 are undefined. */
	regs->mask &= ~URS_X86_R8_TO_R15;
	for (int i = PERF_REG_X86_AX; i <= PERF_REG_X86_FLAGS; i++)
		regs->value[i] = (u32)regs->value[i];
}

/* Each entry point builds the frame and then calls C, which leaves this word. */
static unsigned long entry_point_of(struct pt_regs *frame)
{
	return READ_ONCE_NOCHECK(((unsigned long *)frame)[-1]);
}

/* It ends where that of the next vector in memory starts. */
static void find_breakpoint_entry(void)
{
	unsigned long start, end = ULONG_MAX;
	const gate_desc *gates;
	struct desc_ptr idt;

	/* The table would be Xen's own, and FRED has none. */
	if (boot_cpu_has(X86_FEATURE_XENPV))
		return;
	store_idt(&idt);
	if (idt.size != IDT_ENTRIES * sizeof(*gates) - 1)
		return;
	gates = (const gate_desc *)idt.address;
	start = gate_offset(&gates[X86_TRAP_BP]);
	for (int i = 0; i < IDT_ENTRIES; i++) {
		if (gate_offset(&gates[i]) > start)
			end = min(end, gate_offset(&gates[i]));
	}
	breakpoint_entry_start = start;
	breakpoint_entry_end = end;
}

void urs_x86_regs_init(void)
{
	/* Modules are loaded by a system call. */
	if (in_ia32_syscall())
		return;
	syscall_entry_point = entry_point_of(task_pt_regs(current));
	find_breakpoint_entry();
}

static bool entered_by_syscall_64(struct pt_regs *frame)
{
#ifdef CONFIG_X86_FRED
	if (cpu_feature_enabled(X86_FEATURE_FRED))
		return frame->fred_ss.type == EVENT_TYPE_OTHER;
#endif
	return syscall_entry_point &&
	       entry_point_of(frame) == syscall_entry_point;
}

bool urs_arch_entered_by_interrupt(void)
{
	struct pt_regs *frame = task_pt_regs(current);
	unsigned long entry = entry_point_of(frame);

#ifdef CONFIG_X86_FRED
	if (cpu_feature_enabled(X86_FEATURE_FRED))
		return frame->fred_ss.type == EVENT_TYPE_EXTINT ||
		       frame->fred_ss.type == EVENT_TYPE_HWEXC;
#endif
	return breakpoint_entry_start && !entered_by_syscall_64(frame) &&
	       abs((long)(entry - breakpoint_entry_start)) < ENTRY_CODE_REACH &&
	       (entry < breakpoint_entry_start ||
		entry >= breakpoint_entry_end);
}

/*
 * sigreturn clears its own number among its stores to the frame, and compilers
 * do not keep that one for last. So a system call with no number counts too.
 */
static bool in_sigreturn(struct pt_regs *frame, int syscall, bool compat)
{
	if (syscall == -1)
		return compat || entered_by_syscall_64(frame);
	if (compat)
		return syscall == IA32_SIGRETURN ||
		       syscall == IA32_RT_SIGRETURN;
	return syscall == __NR_rt_sigreturn || syscall == X32_RT_SIGRETURN;
}

/* SYSENTER and 32-bit SYSCALL return to one address, whatever their origin. */
static bool at_landing_pad(struct task_struct *task, unsigned long ip)
{
	/* Exec and exit, which change task->mm, are ruled out. */
	const mm_context_t *context = &task->mm->context;
	const struct vdso_image *image = READ_ONCE(context->vdso_image);

	return image && ip == (unsigned long)context->vdso +
					image->sym_int80_landing_pad;
}

/*
 * The vDSO pushes ebp, and then uses it to carry esp through SYSENTER or ecx
 * through SYSCALL. The kernel reads it back only once interrupts are on.
 */
static void fix_fast_syscall_bp(struct task_struct *task,
				struct urs_user_regs *user)
{
	u64 *value = user->regs.value;
	u32 pushed;

	if (value[PERF_REG_X86_BP] != value[PERF_REG_X86_SP] &&
	    value[PERF_REG_X86_BP] != value[PERF_REG_X86_CX])
		return;
	if (!at_landing_pad(task, user->ip))
		return;

	if (task == current && urs_user_read(user->sp, &pushed, sizeof(pushed)))
		value[PERF_REG_X86_BP] = pushed;
	else
		user->regs.mask &= ~URS_X86_REG(BP);
}

/*
 * Turning interrupts off keeps page tables from being freed only on a CPU that
 * gets the IPIs for their mm. A tracepoint inside switch_mm() or after it fires
 * on a CPU that no longer does, while current is still the old task.
 */
static bool is_loaded(struct mm_struct *mm)
{
	return cpumask_test_cpu(smp_processor_id(), mm_cpumask(mm)) &&
	       read_cr3_pa() == __pa(mm->pgd);
}

enum uregsample_user urs_arch_user_regs(struct task_struct *task,
					bool in_kernel,
					struct urs_user_regs *user)
{
	struct pt_regs *frame = task_pt_regs(task);

	/* A user mode helper before its exec has never been in user mode. */
	if (!task->mm || !user_mode(frame))
		return UREGSAMPLE_USER_KERNEL_THREAD;
	if (task == current && !is_loaded(task->mm))
		return UREGSAMPLE_USER_SWITCHED;

	/* Interrupts and exceptions leave -1 here. */
	user->syscall = (int)frame->orig_ax;
	user->compat = task_thread_info(task)->status & TS_COMPAT;
	if (in_kernel && in_sigreturn(frame, user->syscall, user->compat))
		return UREGSAMPLE_USER_FRAME_BUSY;

	urs_arch_interrupted_regs(frame, &user->regs);
	user->ip = user->regs.value[PERF_REG_X86_IP];
	user->sp = user->regs.value[PERF_REG_X86_SP];
	user->abi = user_64bit_mode(frame) ? UREGSAMPLE_ABI_64 :
					     UREGSAMPLE_ABI_32;
	if (user->syscall == -1)
		return UREGSAMPLE_USER_PRESENT;

	/* The slot of ax holds -ENOSYS, and later the result. */
	user->regs.mask &= ~URS_X86_REG(AX);
	if (!user->compat)
		user->regs.mask &= ~(URS_X86_REG(CX) | URS_X86_REG(R11));
	else if (user->abi == UREGSAMPLE_ABI_32)
		fix_fast_syscall_bp(task, user);
	return UREGSAMPLE_USER_PRESENT;
}

/* The handler's convention need not be that of the interrupted code. */
struct urs_signal_regs urs_arch_signal_regs(const struct urs_user_regs *user)
{
	return (struct urs_signal_regs){
		.arguments = URS_X86_REG(AX) | URS_X86_REG(CX) |
			     URS_X86_REG(DX) | URS_X86_REG(SI) |
			     URS_X86_REG(DI),
		.control = URS_X86_REG(IP) | URS_X86_REG(SP) |
			   URS_X86_REG(FLAGS) | URS_X86_SEGMENTS,
	};
}
