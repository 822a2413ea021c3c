/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_COMMON_CHILD_H
#define URS_COMMON_CHILD_H

#include <sys/types.h>

#include "cmd/common/session_options.h"

/* A command that is forked at once, and executed once sampling has started. */
struct urs_child {
	pid_t pid; /* 0 if there is none */
	int control_fd; /* a socket on which the child waits before its exec */
	const char *name;
};

int urs_child_fork(const struct urs_session_options *options,
		   struct urs_child *child);
int urs_child_exec(struct urs_child *child);
/* Returns whether the child has ended within the time. Does not reap it. */
bool urs_child_wait(const struct urs_child *child, u64 nanoseconds);
/* Reaps the child, and returns its exit status as a shell gives it. */
int urs_child_reap(struct urs_child *child);

#endif
