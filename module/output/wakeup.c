// SPDX-License-Identifier: GPL-2.0
#include <linux/fs.h>
#include <linux/poll.h>

#include "output/wakeup.h"

static void wake_readers(struct work_struct *work)
{
	struct urs_wakeup *wakeup = container_of(work, struct urs_wakeup, work);

	wake_up_interruptible_all(&wakeup->waiters);
	kill_fasync(&wakeup->fasync, SIGIO, POLL_IN);
}

void urs_wakeup_init(struct urs_wakeup *wakeup)
{
	init_waitqueue_head(&wakeup->waiters);
	INIT_WORK(&wakeup->work, wake_readers);
}

void urs_wakeup_send(struct urs_wakeup *wakeup)
{
	/*
	 * On PREEMPT_RT waking takes sleeping locks. The worker is not bound, as
	 * the sampled CPU may belong to a task that never yields it.
	 */
	if (IS_ENABLED(CONFIG_PREEMPT_RT) && !preemptible())
		queue_work(system_dfl_wq, &wakeup->work);
	else
		wake_readers(&wakeup->work);
}

void urs_wakeup_cancel(struct urs_wakeup *wakeup)
{
	cancel_work_sync(&wakeup->work);
}
