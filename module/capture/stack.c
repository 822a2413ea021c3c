// SPDX-License-Identifier: GPL-2.0
/*
 * VMAs cannot be looked up from here, so a stack's top is inferred. A wrong
 * guess wastes bytes or loses frames, but gives no wrong data: a window holds
 * whatever really is at its addresses.
 */
#include <linux/log2.h>
#include <linux/sched/signal.h>
#include <linux/sizes.h>

#include "base/user_memory.h"
#include "capture/stack.h"

/* The kernel maps nothing else within 128 MiB of the main stack's top. */
#define MAIN_STACK_REACH SZ_64M
/* _start pops argc, which takes the stack pointer above start_stack. */
#define MAIN_STACK_SLACK 16
/* The usual size of a thread's stack. */
#define THREAD_STACK_REACH SZ_8M
#define UNKNOWN_TOP_SIZE SZ_64K

struct locator {
	struct urs_stack *stack;
	struct task_struct *task;
	const struct urs_user_regs *user;
	u32 room;
};

static unsigned long main_stack_top(unsigned long sp)
{
	unsigned long top = READ_ONCE(current->mm->start_stack);

	return top + MAIN_STACK_SLACK - sp <= MAIN_STACK_REACH ? top : 0;
}

/* Go's stacks are a power of two in size, from 2 KiB to 1 GiB. */
static unsigned long goroutine_top(const struct locator *locator,
				   unsigned long sp)
{
	unsigned long goroutine = urs_arch_goroutine(locator->user);
	struct {
		u64 low, high;
	} bounds;
	u64 size;

	if (!goroutine || !IS_ALIGNED(goroutine, sizeof(u64)) ||
	    !urs_user_read(goroutine, &bounds, sizeof(bounds)))
		return 0;
	size = bounds.high - bounds.low;
	if (sp < bounds.low || sp >= bounds.high || !is_power_of_2(size) ||
	    size < SZ_2K || size > SZ_1G)
		return 0;
	return bounds.high;
}

/* glibc and musl put a thread's control block right above its stack. */
static unsigned long thread_top(const struct locator *locator, unsigned long sp)
{
	struct task_struct *task = locator->task;
	unsigned long top;

	/* A program's first thread has none there, unless a fork made it first. */
	if (thread_group_leader(task) && !(task->flags & PF_FORKNOEXEC))
		return 0;
	top = urs_arch_thread_pointer(task, locator->user);
	if (top <= sp ||
	    top - sp > max_t(u32, THREAD_STACK_REACH, 2 * locator->room))
		return 0;
	return top;
}

static unsigned long find_top(const struct locator *locator, unsigned long sp)
{
	unsigned long top = main_stack_top(sp) ?: goroutine_top(locator, sp);

	return top ?: thread_top(locator, sp);
}

/* A @top of 0 is unknown. */
static void add_window(struct locator *locator, unsigned long sp,
		       unsigned long top, u16 flags)
{
	struct urs_stack *stack = locator->stack;
	unsigned long arguments = READ_ONCE(current->mm->start_stack);
	unsigned long red_zone = urs_arch_red_zone(locator->user);
	unsigned long start = round_down(sp - min(sp, red_zone), sizeof(u64));
	unsigned long end = top ?: start + UNKNOWN_TOP_SIZE;

	if (sp >= TASK_SIZE_MAX || end > TASK_SIZE_MAX)
		return;
	end = round_up(end, sizeof(u64));
	/* The arguments and the environment lie above the main stack. */
	if (end > arguments &&
	    start < max(arguments, READ_ONCE(current->mm->env_end)))
		end = round_down(arguments, sizeof(u64));
	if (end <= start || !locator->room)
		return;

	if (!top)
		flags |= UREGSAMPLE_WINDOW_TOP_UNKNOWN;
	if (end - start > locator->room) {
		end = start + locator->room;
		flags |= UREGSAMPLE_WINDOW_CUT;
	}
	locator->room -= end - start;
	stack->windows[stack->count++] = (struct urs_extent){
		.start = start,
		.end = end,
		/* The top identifies a stack even if it moves to another thread. */
		.key = top ? top ^ ((u64)locator->task->tgid << 42) :
			     locator->task->pid,
		.flags = flags,
	};
}

void urs_stack_locate(struct urs_stack *stack, struct task_struct *task,
		      const struct urs_user_regs *user, u32 bound)
{
	struct locator locator = { stack, task, user, bound };
	unsigned long base = untagged_addr(task->sas_ss_sp);
	unsigned long size = task->sas_ss_size;
	unsigned long sp = user->sp;

	stack->count = 0;
	if (sp > base && sp - base <= size && size < TASK_SIZE_MAX) {
		add_window(&locator, sp, base + size,
			   UREGSAMPLE_WINDOW_ALTSTACK);
		if (!stack->count || !locator.room)
			return;
		sp = urs_arch_signal_sp(user, base, size);
		if (!sp)
			return;
	}
	add_window(&locator, sp, find_top(&locator, sp), 0);
}

static bool encode_window(struct urs_encoder *encoder, unsigned long end)
{
	struct urs_user_pages pages;
	bool fits = true;

	urs_user_pages_init(&pages, end);
	while (fits && urs_delta_step(encoder))
		fits = urs_delta_add(
			encoder, urs_user_pages_map(&pages, encoder->address));
	urs_user_pages_release(&pages);
	return fits;
}

bool urs_stack_encode(struct urs_stack *stack, struct urs_delta *delta,
		      struct urs_room *output)
{
	unsigned int i;

	for (i = 0; i < stack->count; i++) {
		struct urs_encoder *encoder = &stack->encoders[i];

		if (!urs_delta_begin(encoder, delta, &stack->windows[i],
				     i ? encoder - 1 : NULL, output) ||
		    !encode_window(encoder, stack->windows[i].end))
			return false;
	}
	return true;
}

u64 urs_stack_commit(const struct urs_stack *stack)
{
	unsigned int i;
	u64 size = 0;

	for (i = 0; i < stack->count; i++) {
		urs_delta_commit(&stack->encoders[i]);
		size += stack->windows[i].end - stack->windows[i].start;
	}
	return size;
}
