/* SPDX-License-Identifier: GPL-2.0 */
/* Samples open waits without a context switch: at START, at STOP, and long ones. */
#ifndef URS_LONG_WAITS_H
#define URS_LONG_WAITS_H

#include <linux/workqueue.h>

#include "events/waits.h"

struct urs_long_waits {
	struct urs_open_waits *waits;
	struct delayed_work check;
	u64 started; /* when START had seen every sleeper */
	/* When the last check began, and what came of it. */
	u64 checked;
	bool has_sampled;
	bool has_postponed;
};

void urs_long_waits_init(struct urs_long_waits *long_waits,
			 struct urs_open_waits *waits);

/* These sleep. */
int urs_long_waits_start(struct urs_long_waits *long_waits);
/* Samples every noted wait that is long enough, for STOP. */
void urs_long_waits_drain(struct urs_long_waits *long_waits);
/* Afterwards nothing here writes to a channel. */
void urs_long_waits_cancel(struct urs_long_waits *long_waits);

#endif /* URS_LONG_WAITS_H */
