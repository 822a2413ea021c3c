/* SPDX-License-Identifier: GPL-2.0 */
/* Wakes the readers of a session: read(), poll() and SIGIO. */
#ifndef URS_WAKEUP_H
#define URS_WAKEUP_H

#include <linux/wait.h>
#include <linux/workqueue.h>

struct urs_wakeup {
	wait_queue_head_t waiters;
	struct fasync_struct *fasync;
	struct work_struct work;
};

void urs_wakeup_init(struct urs_wakeup *wakeup);

/* Not in an NMI, nor under a run queue's lock. */
void urs_wakeup_send(struct urs_wakeup *wakeup);

/* Cancels a deferred wake-up. Call it once nothing can send another. */
void urs_wakeup_cancel(struct urs_wakeup *wakeup);

#endif /* URS_WAKEUP_H */
