/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_CMD_COMMON_CHILD_H
#define URS_CMD_COMMON_CHILD_H

#include <sys/types.h>

#include "cmd/common/session_options.h"

/*
 * A command that is forked at once, and executed once sampling has started. We
 * adopt its orphans, so that a daemon that it starts can be waited for.
 */
struct urs_child {
	pid_t pid; /* 0 if there is none */
	int control_fd; /* a socket on which the child waits before its exec */
	const char *name;
	bool exited;
	int status; /* once it has exited, as a shell gives it */
	/* Children that we had before it, such as those of a shell's >(...). */
	struct urs_ids unrelated;
};

int urs_child_fork(const struct urs_session_options *options,
		   struct urs_child *child);
int urs_child_exec(struct urs_child *child);
/* Reaps the command and its orphans, as far as they have exited. */
void urs_child_reap(struct urs_child *child);
/* A process that the exited command has left running, or 0. */
u32 urs_child_find_orphan(const struct urs_child *child);
/* Makes a child that still waits for its exec exit. */
void urs_child_cancel(struct urs_child *child);
void urs_child_free(struct urs_child *child);

#endif
