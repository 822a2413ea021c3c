/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_DAEMON_LOG_LIMIT_H
#define URS_DAEMON_LOG_LIMIT_H

#include "base/clock.h"

#define URS_LOG_REPEAT_INTERVAL (3600 * NSEC_PER_SEC)

/*
 * Limits the log of an activity that may fail for days. A failure is logged when
 * it starts, when its error changes, once an hour, and when it ends.
 */
struct urs_log_limit {
	const char *activity; /* "writing profiles" */
	int error; /* 0 while all is well */
	u64 logged_at;
};

/* @error is 0 for a success; else the thread's error text explains it. */
void urs_log_limit_update(struct urs_log_limit *limit, int error);

#endif
