// SPDX-License-Identifier: GPL-2.0
/*
 * To enter a signal handler the kernel rewrites ip, sp and a few more registers
 * of the user's frame, one by one, with interrupts on and with no flag to say
 * so. A tracepoint comes shortly before. There we keep the frame as it was, to
 * tell later which of the two states each register belongs to.
 *
 * Nothing marks the end of a delivery, so an entry stays until a sample shows
 * that the task has moved on. A stale entry can only withhold registers.
 */
#include <linux/hash.h>
#include <linux/sched/signal.h>
#include <linux/spinlock.h>
#include <trace/events/signal.h>

#include "base/hook.h"
#include "base/reentry.h"
#include "capture/signal_delivery.h"
#include "capture/snapshot.h"

#define TABLE_BITS 7
/* Restarting a system call, or giving that up, moves ip by one instruction. */
#define RESTART_DISTANCE 4

struct delivery {
	raw_spinlock_t lock; /* nests inside run queue locks */
	struct task_struct *task; /* only compared */
	unsigned long handler;
	struct urs_user_regs before;
} ____cacheline_aligned;

static struct delivery deliveries[1 << TABLE_BITS] = {
	[0 ...(1 << TABLE_BITS) - 1].lock =
		__RAW_SPIN_LOCK_UNLOCKED(deliveries.lock),
};

static struct urs_hook hook;

static struct delivery *delivery_of(struct task_struct *task)
{
	return &deliveries[hash_ptr(task, TABLE_BITS)];
}

/* In the task that takes the signal, under its siglock. */
static void on_signal_deliver(void *unused, int number,
			      struct kernel_siginfo *info,
			      struct k_sigaction *action)
{
	struct delivery *delivery = delivery_of(current);
	struct urs_user_regs before;
	unsigned long flags;

	if (action->sa.sa_handler == SIG_DFL ||
	    action->sa.sa_handler == SIG_IGN || urs_classify_task(current))
		return;

	local_irq_save(flags);
	urs_capture_begin();
	if (!urs_arch_user_regs(current, true, &before)) {
		raw_spin_lock(&delivery->lock);
		delivery->handler = (unsigned long)action->sa.sa_handler;
		delivery->before = before;
		WRITE_ONCE(delivery->task, current);
		raw_spin_unlock(&delivery->lock);
	}
	urs_capture_end();
	local_irq_restore(flags);
}

static enum uregsample_user compare(struct delivery *delivery,
				    struct urs_user_regs *user)
{
	const struct urs_user_regs *before = &delivery->before;
	struct urs_signal_regs written = urs_arch_signal_regs(before);
	u64 changed = urs_reg_set_differences(&before->regs, &user->regs);
	u64 kept = before->regs.mask & ~changed;
	bool old_ip = abs((long)(user->ip - before->ip)) <= RESTART_DISTANCE;
	/* Bit 0 of a handler's address may select Thumb. */
	bool new_ip = (user->ip | 1) == (delivery->handler | 1);
	bool old_sp = user->sp == before->sp;

	if (!(old_ip || new_ip) ||
	    changed & ~(written.arguments | written.control)) {
		WRITE_ONCE(delivery->task, NULL);
		return UREGSAMPLE_USER_PRESENT;
	}
	if (old_ip && old_sp)
		user->regs.mask &= ~(written.arguments & ~kept);
	else if (new_ip && !old_sp)
		user->regs.mask &= ~(written.arguments & kept);
	else
		return UREGSAMPLE_USER_FRAME_BUSY;
	return UREGSAMPLE_USER_PRESENT;
}

enum uregsample_user urs_signal_delivery_check(struct task_struct *task,
					       struct urs_user_regs *user)
{
	enum uregsample_user result = UREGSAMPLE_USER_PRESENT;
	struct delivery *delivery = delivery_of(task);

	if (READ_ONCE(delivery->task) != task)
		return result;
	raw_spin_lock(&delivery->lock);
	if (delivery->task == task)
		result = compare(delivery, user);
	raw_spin_unlock(&delivery->lock);
	return result;
}

int urs_signal_delivery_watch(void)
{
	return urs_hook_attach(&hook, signal_deliver, on_signal_deliver, NULL);
}

void urs_signal_delivery_unwatch(void)
{
	urs_hook_detach(&hook);
}

void urs_signal_delivery_exit(void)
{
	tracepoint_synchronize_unregister();
}
