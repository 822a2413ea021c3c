// SPDX-License-Identifier: GPL-2.0
#include "cmd/common/session.h"

#include <errno.h>
#include <signal.h>

#include "base/clock.h"
#include "base/error.h"
#include "cmd/common/child.h"
#include "cmd/common/probe.h"
#include "cmd/common/watcher.h"
#include "source/host.h"

/* How long we wait for the command to end after a signal. */
#define EXIT_TIMEOUT (5 * NSEC_PER_SEC)

struct urs_session {
	struct urs_source *source;
	struct urs_child child;
	struct urs_watcher watcher;
	u64 duration;
	bool command_runs;
};

static bool has_target_option(const struct urs_session_options *options)
{
	const struct urs_source_config *config = &options->source;

	return options->all || urs_source_config_has_tasks(config) ||
	       config->cpus.list.count || config->cgroup;
}

bool urs_session_has_target(const struct urs_session_options *options)
{
	return options->command || has_target_option(options);
}

void urs_session_options_free(struct urs_session_options *options)
{
	urs_vec_free(&options->source.pids.list);
	urs_vec_free(&options->source.tids.list);
	urs_vec_free(&options->source.cpus.list);
}

/* If there is a command, only its end stops the sampling. */
static int watch_targets(struct urs_session *session,
			 const struct urs_source_config *config)
{
	struct urs_watcher *watcher = &session->watcher;

	if (session->child.pid)
		return urs_watcher_add_process(watcher, session->child.pid);
	urs_vec_for_each(pid, &config->pids.list) {
		int error = urs_watcher_add_process(watcher, (pid_t)*pid);

		if (error)
			return error;
	}
	urs_vec_for_each(tid, &config->tids.list)
		*urs_vec_push(&watcher->tids.list) = *tid;
	return 0;
}

/* As with perf, -p takes the id of any of a process's threads. */
static void to_processes(struct urs_ids *ids)
{
	urs_vec_for_each(id, &ids->list)
		*id = urs_host_process_of(*id) ?: *id;
}

static int open_source(struct urs_session *session,
		       struct urs_session_options *options)
{
	struct urs_source_config config = options->source;
	struct urs_event_config *event = &config.events.items[0];
	urs_autofree char *probe_path = NULL;
	u32 child = session->child.pid;
	int error = 0;

	to_processes(&config.pids);
	if (child && !has_target_option(options)) {
		config.pids.list.items = &child;
		config.pids.list.count = 1;
		config.from_exec = true;
	}
	if (event->kind == URS_EVENT_FUNCTION) {
		error = urs_probe_resolve(options, event->function.name,
					  &probe_path, &event->function.offset);
		event->function.path = probe_path;
	}
	error = error ?: urs_source_open_live(&config, &session->source);
	return error ?: watch_targets(session, &config);
}

int urs_session_exit_status(int error)
{
	return error == -EINVAL || error == -EOPNOTSUPP ? URS_EXIT_USAGE :
							  URS_EXIT_FAILURE;
}

int urs_session_open(struct urs_session_options *options,
		     struct urs_session **result)
{
	struct urs_session *session = urs_new(struct urs_session);
	int error =
		options->command ? urs_child_fork(options, &session->child) : 0;

	/* The command has been forked, so it does not inherit these settings. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	session->duration = options->duration;
	error = urs_watcher_init(&session->watcher) ?: error;
	error = error ?: open_source(session, options);
	if (error)
		urs_session_close(session);
	else
		*result = session;
	return error;
}

struct urs_source *urs_session_source(const struct urs_session *session)
{
	return session->source;
}

int urs_session_run(struct urs_session *session)
{
	int error;

	if (session->duration)
		session->watcher.deadline = urs_clock_now() + session->duration;
	error = urs_watcher_start(&session->watcher, session->source);
	if (error || !session->child.pid)
		return error;
	error = urs_child_exec(&session->child);
	session->command_runs = !error;
	return error;
}

static int end_command(struct urs_session *session)
{
	const struct urs_watcher *watcher = &session->watcher;
	struct urs_child *child = &session->child;
	bool is_exiting = !session->command_runs ||
			  watcher->signal_from_terminal;
	int status;

	if (urs_child_wait(child, is_exiting ? EXIT_TIMEOUT : 0))
		return urs_child_reap(child);
	kill(child->pid,
	     is_exiting || !watcher->signal ? SIGTERM : watcher->signal);
	if (!urs_child_wait(child, EXIT_TIMEOUT))
		urs_warn("%s (pid %d) is still running", child->name,
			 child->pid);
	status = urs_child_reap(child);
	return watcher->signal ? status : 0;
}

int urs_session_close(struct urs_session *session)
{
	int status = 0;

	if (!session)
		return 0;
	urs_watcher_finish(&session->watcher);
	urs_source_free(session->source);
	if (session->child.pid)
		status = end_command(session);
	free(session);
	return status;
}
