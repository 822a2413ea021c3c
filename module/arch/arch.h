/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the portable core needs from an architecture. Each folder of arch/
 * implements all of it. Nothing here sleeps, locks or faults.
 */
#ifndef URS_ARCH_H
#define URS_ARCH_H

#include <linux/bitops.h>
#include <linux/types.h>

#include <uregsample.h>

struct perf_event;
struct perf_event_attr;
struct pt_regs;
struct task_struct;

/* One more than the highest register number of any architecture. */
#define URS_MAX_REGS 33

/* value[N] is perf's register N, and means something only if mask has bit N. */
struct urs_reg_set {
	u64 mask;
	u64 value[URS_MAX_REGS];
};

/* Of the registers that both have, those with different values. */
static inline u64 urs_reg_set_differences(const struct urs_reg_set *a,
					  const struct urs_reg_set *b)
{
	u64 different = 0;

	for (u64 both = a->mask & b->mask; both; both &= both - 1) {
		unsigned int reg = __ffs64(both);

		if (a->value[reg] != b->value[reg])
			different |= BIT_ULL(reg);
	}
	return different;
}

struct urs_user_regs {
	struct urs_reg_set regs;
	unsigned long ip;
	unsigned long sp; /* without a tag */
	int syscall; /* or -1 */
	enum uregsample_abi abi;
	bool compat; /* see UREGSAMPLE_SAMPLE_COMPAT */
};

/* At module load and unload, outside all sessions. These two may sleep. */
int urs_arch_init(void);
void urs_arch_exit(void);

/* Fills in machine, supported_*_regs and pointer_auth_mask. */
void urs_arch_describe(struct uregsample_info *info);

/* The user registers of a session that names none. */
u64 urs_arch_default_regs(void);

/*
 * The user's true registers: the only function that knows the entry code.
 *
 * Interrupts are off, and this is never an NMI. @task is either current, at a
 * point where it had interrupts on or called into perf, uprobes or the
 * scheduler, or a task that is off its CPU and cannot exit. The core has ruled
 * out kernel threads, I/O workers, exec and exit. @in_kernel is false if the
 * task has only been interrupted in user mode.
 *
 * Returns UREGSAMPLE_USER_PRESENT, or the reason why @user was not filled in.
 * UREGSAMPLE_USER_FRAME_BUSY stands for sigreturn, and sets @user->syscall. Only
 * after these two is it safe to read the task's memory.
 */
enum uregsample_user urs_arch_user_regs(struct task_struct *task,
					bool in_kernel,
					struct urs_user_regs *user);

/*
 * Reads what a 64-bit sigreturn of current would restore, if called with the
 * stack pointer @sp. False if no signal frame is there, which may spoil @user.
 */
bool urs_arch_read_signal_frame(unsigned long sp, struct urs_user_regs *user);
/* How far above such a stack pointer the interrupted one is saved. */
extern const unsigned int urs_arch_saved_sp_offset;

/* The registers that change when the kernel enters a signal handler. */
struct urs_signal_regs {
	u64 arguments;
	u64 control; /* ip, sp, flags and the like */
};

struct urs_signal_regs urs_arch_signal_regs(const struct urs_user_regs *user);

/* The registers in the frame of an interrupt or exception. Any context. */
void urs_arch_interrupted_regs(struct pt_regs *frame, struct urs_reg_set *regs);

/*
 * The frame of the innermost interrupt or NMI that this CPU is handling, or
 * NULL. For irq_work, and for precise events, whose handler gets a made-up one.
 */
struct pt_regs *urs_arch_interrupt_frame(void);

/*
 * Puts the kernel's call chain into @chain, and returns its length. It starts at
 * @frame, which spares the handler's own frames, unless that is NULL or the kernel
 * has no walker that starts there. Then it starts here. Any context, NMI too.
 */
unsigned int urs_arch_kernel_chain(struct pt_regs *frame, unsigned long *chain,
				   unsigned int size);

/*
 * Asks for the precise registers @mask, perhaps none, in @attr, whose
 * precise_ip is set. Returns -EOPNOTSUPP if this machine cannot give them.
 */
int urs_arch_precise_prepare(struct perf_event_attr *attr, u64 mask,
			     struct uregsample_error *error);

/*
 * What the hardware recorded in @frame, the argument of @event's overflow
 * handler. Returns whether the ip is exact. NMI.
 */
bool urs_arch_precise_regs(struct perf_event *event, struct pt_regs *frame,
			   struct urs_reg_set *regs);

/* The rest runs where urs_arch_user_regs() has just succeeded. */

/*
 * For current outside a system call: true only if it has entered the kernel by
 * an interrupt or a fault, and so not by a breakpoint. User space has no say.
 */
bool urs_arch_entered_by_interrupt(void);

/* How many bytes below the stack pointer may be in use. */
unsigned int urs_arch_red_zone(const struct urs_user_regs *user);

/* The thread pointer of the C library, or 0. */
unsigned long urs_arch_thread_pointer(struct task_struct *task,
				      const struct urs_user_regs *user);

/* Where a control block of @size starts, for this thread pointer. */
unsigned long urs_arch_control_block(unsigned long thread_pointer, size_t size);

/*
 * The value of the register in which Go keeps the running goroutine, or 0. The
 * core reads and checks the two 64-bit stack bounds at that address.
 */
unsigned long urs_arch_goroutine(const struct urs_user_regs *user);

/*
 * The stack pointer saved in the outermost signal frame of the sigaltstack at
 * @base, on which @user is running, or 0. Reads through user_memory.h.
 */
unsigned long urs_arch_signal_sp(const struct urs_user_regs *user,
				 unsigned long base, unsigned long size);

#endif /* URS_ARCH_H */
