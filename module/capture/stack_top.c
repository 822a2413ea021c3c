// SPDX-License-Identifier: GPL-2.0
#include <linux/log2.h>
#include <linux/sched/signal.h>

#include "base/user_memory.h"
#include "capture/stack_top.h"

/* The kernel maps nothing else within 128 MiB of the main stack's top. */
#define MAIN_STACK_REACH SZ_64M
/* _start pops argc, which takes the stack pointer above start_stack. */
#define MAIN_STACK_SLACK 16
/* A thread's control block lies within this distance of the thread pointer. */
#define CONTROL_BLOCK_SIZE SZ_2K
/* Above the thread pointer, a stack's memory holds at most thread-local data. */
#define MAX_THREAD_LOCAL_SIZE SZ_16M
#define MAX_STACK_SIZE SZ_1G

unsigned long urs_main_stack_top(unsigned long sp)
{
	unsigned long top = READ_ONCE(current->mm->start_stack);

	return top + MAIN_STACK_SLACK - sp <= MAIN_STACK_REACH ? top : 0;
}

/* Go's stacks are a power of two in size, from 2 KiB to 1 GiB. */
static unsigned long goroutine_top(const struct urs_user_regs *user,
				   unsigned long sp)
{
	unsigned long goroutine = urs_arch_goroutine(user);
	struct {
		u64 low, high;
	} bounds;
	u64 size;

	if (!goroutine || !IS_ALIGNED(goroutine, sizeof(u64)) ||
	    !urs_user_read(goroutine, &bounds, sizeof(bounds)))
		return 0;
	size = bounds.high - bounds.low;
	if (sp < bounds.low || sp >= bounds.high || !is_power_of_2(size) ||
	    size < SZ_2K || size > MAX_STACK_SIZE)
		return 0;
	return bounds.high;
}

/* Whether [@base, @base + @size) could be a stack with @sp and its @top. */
static bool is_thread_memory(u64 base, u64 size, unsigned long sp,
			     unsigned long top)
{
	/* The last test keeps out a small number that a pointer follows. */
	return base <= sp && size <= MAX_STACK_SIZE && base + size >= top &&
	       base + size - top <= MAX_THREAD_LOCAL_SIZE && size < base;
}

/*
 * glibc and musl keep the address and the size of a thread's stack memory side
 * by side in its control block, at offsets that change between versions.
 * Searches for such a pair that encloses @sp.
 */
static bool control_block_confirms(const struct urs_user_regs *user,
				   unsigned long sp, unsigned long top)
{
	size_t word = user->abi == UREGSAMPLE_ABI_64 ? sizeof(u64) :
						       sizeof(u32);
	unsigned long at = round_down(
		urs_arch_control_block(top, CONTROL_BLOCK_SIZE), word);
	unsigned long end = at + CONTROL_BLOCK_SIZE;
	struct urs_user_pages pages;
	const void *bytes = NULL;
	bool found = false;
	u64 previous = 0;

	urs_user_pages_init(&pages, end);
	for (; at < end && !found; at += word, bytes += word) {
		u64 value;

		if (!bytes || !offset_in_page(at))
			bytes = urs_user_pages_map(&pages, at);
		if (!bytes)
			break;
		value = word == sizeof(u64) ? READ_ONCE(*(const u64 *)bytes) :
					      READ_ONCE(*(const u32 *)bytes);
		found = is_thread_memory(previous, value, sp, top);
		previous = value;
	}
	urs_user_pages_release(&pages);
	return found;
}

/* glibc and musl put a thread's control block right above its stack. */
static unsigned long thread_top(struct task_struct *task,
				const struct urs_user_regs *user,
				unsigned long sp)
{
	unsigned long top;

	/* A program's first thread has none there, unless a fork made it first. */
	if (thread_group_leader(task) && !(task->flags & PF_FORKNOEXEC))
		return 0;
	top = urs_arch_thread_pointer(task, user);
	if (top <= sp)
		return 0;
	/* A fiber's stack may lie below too, with unrelated memory in between. */
	if (top - sp > URS_UNKNOWN_TOP_SIZE &&
	    !control_block_confirms(user, sp, top))
		return 0;
	return top;
}

unsigned long urs_stack_top(struct task_struct *task,
			    const struct urs_user_regs *user, unsigned long sp)
{
	unsigned long top = urs_main_stack_top(sp) ?: goroutine_top(user, sp);

	return top ?: thread_top(task, user, sp);
}
