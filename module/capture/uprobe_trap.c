// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel handles a uprobe with interrupts on. On x86 the ip starts out one
 * byte into the probed instruction. Then that instruction is either emulated,
 * one register at a time, or run from a copy, with a borrowed register.
 */
#include <linux/sched/coredump.h>
#include <linux/uprobes.h>

#include "base/user_memory.h"
#include "capture/uprobe_trap.h"

#ifdef CONFIG_UPROBES
/* x86 first moves the ip past a jump or call that it emulates. */
#define LONGEST_EMULATED (IS_ENABLED(CONFIG_X86) ? 6 : 0)

static bool is_near_breakpoint(unsigned long ip)
{
	uprobe_opcode_t opcode;
	unsigned int back;

	for (back = 0; back <= LONGEST_EMULATED; back++) {
		if (urs_user_read(ip - back, &opcode, sizeof(opcode)) &&
		    opcode == UPROBE_SWBP_INSN)
			return true;
	}
	return false;
}

bool urs_uprobe_trap_is_open(struct task_struct *task, bool in_kernel,
			     const struct urs_user_regs *user)
{
	/* Another task may free this at any time. */
	const struct uprobe_task *state = task == current ? task->utask : NULL;

	if (state && state->xol_vaddr)
		return true;
	return in_kernel && user->syscall == -1 &&
	       mm_flags_test(MMF_HAS_UPROBES, task->mm) &&
	       is_near_breakpoint(user->ip);
}
#endif
