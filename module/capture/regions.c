// SPDX-License-Identifier: GPL-2.0
/*
 * The operations are specified in uregsample.h. control/stack_ops.c has checked
 * their indexes, and that every jump goes forward, so a program always ends.
 */
#include <linux/nospec.h>
#include <linux/sched/signal.h>
#include <linux/uaccess.h>

#include "base/user_memory.h"
#include "capture/regions.h"
#include "capture/stack_top.h"

struct search {
	struct urs_regions *regions;
	struct task_struct *task;
	const struct urs_user_regs *user;
	unsigned int loads;
	u64 v[UREGSAMPLE_STACK_VARIABLES];
};

static bool add_region(struct urs_regions *regions, unsigned long sp,
		       unsigned long top, u16 flags)
{
	if (regions->count == UREGSAMPLE_MAX_WINDOWS)
		return false;
	regions->items[regions->count++] =
		(struct urs_region){ sp, top, flags };
	return true;
}

/* The stack that the task runs on, and the one that a signal interrupted. */
static void add_live_stacks(struct search *search)
{
	struct task_struct *task = search->task;
	unsigned long base = untagged_addr(task->sas_ss_sp);
	unsigned long size = task->sas_ss_size;
	unsigned long sp = search->user->sp;

	if (sp > base && sp - base <= size && size < TASK_SIZE_MAX) {
		add_region(search->regions, sp, base + size,
			   UREGSAMPLE_WINDOW_ALTSTACK);
		sp = urs_arch_signal_sp(search->user, base, size);
		if (!sp)
			return;
	}
	add_region(search->regions, sp, urs_stack_top(task, search->user, sp),
		   0);
}

static bool is_covered(const struct urs_regions *regions, unsigned long address)
{
	unsigned int i;

	for (i = 0; i < regions->count; i++) {
		const struct urs_region *region = &regions->items[i];

		if (!(region->flags & UREGSAMPLE_WINDOW_DATA) &&
		    address >= region->sp &&
		    address <
			    (region->top ?: region->sp + URS_UNKNOWN_TOP_SIZE))
			return true;
	}
	return false;
}

static bool add_stack(struct search *search, unsigned long low,
		      unsigned long high, unsigned long sp)
{
	struct urs_regions *regions = search->regions;
	unsigned int i;

	if (high > TASK_SIZE_MAX)
		return false;
	if (!high)
		return regions->count < UREGSAMPLE_MAX_WINDOWS &&
		       sp >= PAGE_SIZE && !is_covered(regions, sp) &&
		       add_region(regions, sp,
				  urs_stack_top(search->task, search->user, sp),
				  UREGSAMPLE_WINDOW_EXTRA);
	for (i = 0; i < regions->count; i++) {
		struct urs_region *region = &regions->items[i];

		if ((region->flags & UREGSAMPLE_WINDOW_EXTRA) ||
		    region->sp < low || region->sp >= high)
			continue;
		/* The kernel's own knowledge of a top goes first. */
		if (!region->flags && !urs_main_stack_top(region->sp))
			region->top = high;
		return true;
	}
	return sp >= low && sp < high &&
	       add_region(regions, sp, high, UREGSAMPLE_WINDOW_EXTRA);
}

static bool add_data(struct search *search, unsigned long start, size_t size)
{
	return IS_ALIGNED(start, sizeof(u64)) && start >= PAGE_SIZE &&
	       start < TASK_SIZE_MAX &&
	       add_region(search->regions, start, start + size,
			  UREGSAMPLE_WINDOW_EXTRA | UREGSAMPLE_WINDOW_DATA);
}

static bool load(struct search *search, unsigned long address, u64 *result)
{
	u64 value;

	if (!IS_ALIGNED(address, sizeof(value)) || address < PAGE_SIZE ||
	    address >= TASK_SIZE_MAX ||
	    urs_overlaps_arguments(address, address + sizeof(value)) ||
	    search->loads == UREGSAMPLE_MAX_STACK_LOADS)
		return false;
	search->loads++;
	if (!urs_user_read(address, &value, sizeof(value)))
		return false;
	*result = value;
	return true;
}

static bool get_register(const struct urs_reg_set *regs, unsigned int number,
			 u64 *result)
{
	if (number >= URS_MAX_REGS || !(regs->mask & BIT_ULL(number)))
		return false;
	*result = regs->value[array_index_nospec(number, URS_MAX_REGS)];
	return true;
}

/* Returns whether the operation has succeeded. */
static bool execute(struct search *search, const struct uregsample_stack_op *op)
{
	/* The masks hold under speculation too. a may be a register's number. */
	u64 *x = &search->v[op->x % UREGSAMPLE_STACK_VARIABLES];
	u64 a = search->v[op->a % UREGSAMPLE_STACK_VARIABLES];
	u64 b = search->v[op->b % UREGSAMPLE_STACK_VARIABLES];

	switch (op->code) {
	case UREGSAMPLE_OP_REGISTER:
		return get_register(&search->user->regs, op->a, x);
	case UREGSAMPLE_OP_THREAD_POINTER:
		*x = urs_arch_thread_pointer(search->task, search->user);
		return true;
	case UREGSAMPLE_OP_LOAD:
		return load(search, untagged_addr(a + op->offset), x);
	case UREGSAMPLE_OP_ADD:
		*x = a + op->offset;
		return true;
	case UREGSAMPLE_OP_BELOW:
		return a < b;
	case UREGSAMPLE_OP_EQUAL:
		return a == b;
	case UREGSAMPLE_OP_STACK:
		return add_stack(search, untagged_addr(a), untagged_addr(b),
				 untagged_addr(*x));
	case UREGSAMPLE_OP_DATA:
		return add_data(search, untagged_addr(a), op->offset);
	default:
		return false;
	}
}

void urs_regions_find(struct urs_regions *regions,
		      const struct urs_sampling *sampling,
		      struct task_struct *task,
		      const struct urs_user_regs *user)
{
	struct search search = { regions, task, user };
	unsigned int next = 0;

	regions->count = 0;
	add_live_stacks(&search);
	if (user->abi != UREGSAMPLE_ABI_64)
		return;
	while (next < sampling->stack_op_count) {
		const struct uregsample_stack_op *op =
			&sampling->stack_ops[array_index_nospec(
				next, sampling->stack_op_count)];

		next = execute(&search, op) ? next + 1 : op->on_failure;
	}
}
