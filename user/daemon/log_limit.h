/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_DAEMON_LOG_LIMIT_H
#define URS_DAEMON_LOG_LIMIT_H

#include "base/types.h"

/*
 * Something that may fail for days. It is logged when it starts, when its
 * cause changes, once an hour while it lasts, and when it ends.
 */
struct urs_log_limit {
	const char *activity; /* "writing profiles" */
	int cause; /* 0 while all is well */
	u64 logged_at;
};

/* @cause is 0 for a success; else the thread's error text explains it. */
void urs_log_limit_update(struct urs_log_limit *trouble, int cause);

#endif
