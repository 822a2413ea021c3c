/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_COMMON_SESSION_H
#define URS_COMMON_SESSION_H

#include "cmd/common/session_options.h"
#include "source/source.h"

/*
 * A live source as a command line describes it. The session starts the
 * command, and stops the source when the command or the targets have ended,
 * when the time is up, or on SIGINT, SIGTERM or SIGHUP.
 */
struct urs_session;

/* Whether @options name a command, tasks, a user, CPUs, a cgroup or all. */
bool urs_session_has_target(const struct urs_session_options *options);
void urs_session_options_free(struct urs_session_options *options);

/*
 * Starts sampling, but not yet the command. Call it before any thread is
 * made. There is one session in a process.
 */
int urs_session_open(struct urs_session_options *options,
		     struct urs_session **result);
/* The exit status for an error of urs_session_open(). */
int urs_session_exit_status(int error);
struct urs_source *urs_session_source(const struct urs_session *session);
/* Starts the command. If that fails, its status is 126 or 127, as in a shell. */
int urs_session_run(struct urs_session *session);

/*
 * Ends the command if it still runs, and frees the session and its source.
 * Returns the command's exit status as a shell gives it; 0 if there is no
 * command or it had to be ended.
 */
int urs_session_close(struct urs_session *session);

#endif
