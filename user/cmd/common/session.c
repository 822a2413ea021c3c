// SPDX-License-Identifier: GPL-2.0
#include "cmd/common/session.h"

#include <errno.h>
#include <signal.h>
#include <uregsample.h>

#include "base/clock.h"
#include "base/error.h"
#include "cmd/common/child.h"
#include "cmd/common/probe.h"
#include "cmd/common/watcher.h"
#include "maps/swapped_stack.h"
#include "runtimes/runtimes.h"
#include "source/host.h"
#include "source/tracking/proc_scan.h"

/* How long we wait for the command to end after a signal. */
#define EXIT_TIMEOUT (5 * NSEC_PER_SEC)

struct urs_session {
	struct urs_source *source;
	struct urs_child child;
	struct urs_watcher watcher;
	u64 duration; /* with the delay; or 0 */
	bool command_runs;
};

static bool has_target_option(const struct urs_session_options *options)
{
	const struct urs_source_config *config = &options->source;

	return options->all || urs_source_config_has_tasks(config) ||
	       config->cpus.list.count || config->cgroup || config->has_uid;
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

	if (watcher->command)
		return 0;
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

static int find_functions(const struct urs_session_options *options,
			  struct urs_event_list *events, char **paths)
{
	int error = 0;

	for (u32 i = 0; i < events->count && !error; i++) {
		struct urs_event_config *event = &events->items[i];

		if (event->kind != URS_EVENT_FUNCTION)
			continue;
		error = urs_probe_resolve(options, event->function.name,
					  &paths[i], &event->function.offset);
		event->function.path = paths[i];
	}
	return error;
}

/* The module's refusals start with a field of its interface. */
static int name_refused_option(int error)
{
	static const char *const options[][2] = {
		{ "frequency", "-F" },
		{ "period", "-c" },
		{ "event", "-e" },
		{ "event_config", "-e" },
		{ "precise", "-e" },
		{ "pmu_type", "-e" },
		{ "probe_path", "--at" },
		{ "pids", "-p" },
		{ "tids", "-t" },
		{ "uid", "-u" },
		{ "cpu_mask", "-C" },
		{ "cgroup_fd", "-G" },
		{ "min_block_ns", "--min-block" },
		{ "stack_size", "--stack-size" },
		{ "ring_size", "--buffer-size and --stack-size" },
		{ "memory_limit", "--buffer-size and --stack-size" },
		{ "max_rate", "--max-rate" },
		{ "cpu_budget", "--cpu-budget" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(options); i++) {
		urs_autofree char *start =
			urs_format(UREGSAMPLE_DEVICE ": %s: ", options[i][0]);

		if (strstr(urs_error_text(), start))
			return urs_fail(error, "%s (see %s)", urs_error_text(),
					options[i][1]);
	}
	return error;
}

static int open_source(struct urs_session *session,
		       struct urs_session_options *options)
{
	struct urs_source_config config = options->source;
	char *paths[URS_LIVE_EVENTS_MAX] = {};
	u32 child = session->child.pid;
	int error;

	urs_runtimes_configure(&config, options->command);
	to_processes(&config.pids);
	urs_swapped_stack_read_sleepers(&config);
	if (child && !has_target_option(options)) {
		config.pids.list.items = &child;
		config.pids.list.count = 1;
		config.from_exec = true;
	}
	error = find_functions(options, &config.events, paths);
	error = error ?: urs_source_open_live(&config, &session->source);
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++)
		free(paths[i]);
	return error ? name_refused_option(error) :
		       watch_targets(session, &config);
}

int urs_session_exit_status(int error)
{
	return error == -EINVAL || error == -EOPNOTSUPP || error == -ERANGE ?
		       URS_EXIT_USAGE :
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
	session->duration = options->duration ?
				    options->source.delay + options->duration :
				    0;
	error = urs_watcher_init(&session->watcher) ?: error;
	session->watcher.command = session->child.pid ? &session->child : NULL;
	/* Without a limit, a compiler's cache server would keep us for ever. */
	session->watcher.with_orphans = options->duration &&
					!options->source.no_inherit;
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

static void mention_orphan(const struct urs_session *session)
{
	u32 orphan = urs_child_find_orphan(&session->child);
	char name[URS_COMM_SIZE];

	if (!orphan || !urs_proc_comm(orphan, orphan, name))
		return;
	if (session->duration || session->watcher.signal)
		urs_note("%s has left %s (pid %u) running", session->child.name,
			 name, orphan);
	else
		urs_note(
			"sampling ended with %s, which has left %s (pid %u) running: to sample that too, give --duration",
			session->child.name, name, orphan);
}

static int end_command(struct urs_session *session)
{
	struct urs_watcher *watcher = &session->watcher;
	struct urs_child *child = &session->child;
	bool is_exiting = !session->command_runs ||
			  watcher->signal_from_terminal;

	urs_child_cancel(child);
	if (urs_watcher_wait_for_command(watcher,
					 is_exiting ? EXIT_TIMEOUT : 0)) {
		if (watcher->command_ended_first &&
		    !watcher->signal_from_terminal)
			mention_orphan(session);
		return child->status;
	}
	kill(child->pid,
	     is_exiting || !watcher->signal ? SIGTERM : watcher->signal);
	if (!urs_watcher_wait_for_command(watcher, EXIT_TIMEOUT))
		urs_warn("%s (pid %d) is still running", child->name,
			 child->pid);
	return watcher->signal ? child->status : 0;
}

int urs_session_close(struct urs_session *session)
{
	int status = 0;

	if (!session)
		return 0;
	urs_watcher_stop(&session->watcher);
	urs_source_free(session->source);
	if (session->child.pid)
		status = end_command(session);
	urs_watcher_free(&session->watcher);
	urs_child_free(&session->child);
	free(session);
	return status;
}
