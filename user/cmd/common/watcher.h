/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_COMMON_WATCHER_H
#define URS_COMMON_WATCHER_H

#include <pthread.h>
#include <sys/types.h>

#include "source/source.h"

/* A thread that stops a live source on a signal, a deadline or its targets' end. */
struct urs_watcher {
	struct urs_source *source;
	u64 deadline; /* or 0 */
	/* The targets. If there are any, sampling stops once all have ended. */
	URS_VEC(int) process_fds;
	struct urs_ids tids;

	/* Valid after urs_watcher_finish(). */
	int signal;
	bool signal_from_terminal;

	int signal_fd;
	int finish_fd;
	pthread_t thread;
	bool started;
};

/* Blocks SIGINT, SIGTERM and SIGHUP for the rest of the process's life. */
int urs_watcher_init(struct urs_watcher *watcher);
int urs_watcher_add_process(struct urs_watcher *watcher, pid_t pid);
int urs_watcher_start(struct urs_watcher *watcher, struct urs_source *source);
void urs_watcher_finish(struct urs_watcher *watcher);

#endif
