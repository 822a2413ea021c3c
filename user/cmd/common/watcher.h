/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_COMMON_WATCHER_H
#define URS_COMMON_WATCHER_H

#include <pthread.h>
#include <sys/types.h>

#include "cmd/common/child.h"
#include "source/source.h"

/* A thread that stops a live source on a signal, a deadline or its targets' end. */
struct urs_watcher {
	struct urs_source *source;
	u64 deadline; /* or 0 */
	/* The targets. If there are any, sampling stops once all have ended. */
	struct urs_child *command; /* or NULL */
	bool with_orphans; /* the command has ended only when they have */
	URS_VEC(int) process_fds;
	struct urs_ids tids;

	/* Valid after urs_watcher_stop(). */
	int signal;
	bool signal_from_terminal;
	u64 signal_time;
	bool command_ended_first; /* before the source was stopped */

	int signal_fd;
	int finish_fd;
	pthread_t thread;
	bool started;
};

/* Blocks SIGINT, SIGTERM, SIGHUP and SIGCHLD for the rest of the process. */
int urs_watcher_init(struct urs_watcher *watcher);
int urs_watcher_add_process(struct urs_watcher *watcher, pid_t pid);
int urs_watcher_start(struct urs_watcher *watcher, struct urs_source *source);
/* Ends the thread. */
void urs_watcher_stop(struct urs_watcher *watcher);
/*
 * Afterwards: returns whether the command exits within the time. A second signal
 * still ends the program.
 */
bool urs_watcher_wait_for_command(struct urs_watcher *watcher, u64 nanoseconds);
void urs_watcher_free(struct urs_watcher *watcher);

#endif
