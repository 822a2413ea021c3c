/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_MODEL_USER_STATE_H
#define URS_MODEL_USER_STATE_H

#include "model/machine.h"
#include "model/recipe_walk.h"

/* What a sample knows of its task's user side: the input of unwinding. */

/* The addresses from @start up to, but not including, @end. */
struct urs_range {
	u64 start;
	u64 end;
};

/* A copy of the task's memory. The bytes in its holes mean nothing. */
struct urs_window {
	u64 start;
	u64 size;
	const u8 *bytes;
	const struct urs_range *holes; /* ascending */
	u32 nr_holes;
	/* The stack goes on above the window, which met a size limit. */
	bool cut;
	/* The stack's top is unknown, so the window has a fixed size. */
	bool top_unknown;
	/* The copy stopped at an absent page, above which the stack may go on. */
	bool ends_at_hole;
	/*
	 * If @id is not 0, the bytes from @unchanged_from up are the same as in
	 * the window whose id is one less.
	 */
	u64 id;
	u64 unchanged_from;
};

/* The stack in use comes first. Others that it leads to may follow. */
#define URS_WINDOWS_MAX 12

/* A return address that a uretprobe has replaced on the stack. */
struct urs_return_probe {
	u64 sp; /* at the probed function's first instruction */
	u64 return_address;
};

struct urs_user_state {
	struct urs_regs regs;
	u32 tid; /* only a hint at a similar stack */
	/* In a system call, ip follows the instruction that made it. */
	bool in_syscall;
	/* The bits of a return address that hold a signature; 0 if unknown. */
	u64 pointer_auth_mask;
	const struct urs_return_probe *return_probes;
	u32 nr_return_probes;
	struct urs_recipe_walk walk;
	u32 nr_windows;
	struct urs_window windows[URS_WINDOWS_MAX];
};

#endif
