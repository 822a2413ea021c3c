/* SPDX-License-Identifier: GPL-2.0 */
/* Samples whoever ends a wait, for the flag WAKERS. */
#ifndef URS_WAKERS_H
#define URS_WAKERS_H

#include "base/hook.h"
#include "events/waits.h"

struct urs_wakers {
	struct urs_open_waits *waits;
	struct urs_hook raise_hook;
	struct urs_hook entry_hook;
	struct urs_waker_cpu __percpu *cpus; /* NULL without the flag */
};

/* These sleep. The last two undo any part of the first, as for a trigger. */
int urs_wakers_init(struct urs_wakers *wakers, struct urs_open_waits *waits);
void urs_wakers_detach(struct urs_wakers *wakers);
void urs_wakers_free(struct urs_wakers *wakers);

/* In the scheduler, with interrupts off, as this CPU changes task. */
void urs_wakers_on_switch(struct urs_wakers *wakers);

/*
 * Current, or an interrupt of it, wakes @task, which is another. Its pi_lock is
 * held and interrupts are off. Returns the time that a WAKEUP record has, if it
 * has written one, and otherwise @now.
 */
u64 urs_wakers_on_waking(struct urs_wakers *wakers, struct task_struct *task,
			 u64 now);

#endif /* URS_WAKERS_H */
