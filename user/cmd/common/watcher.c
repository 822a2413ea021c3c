// SPDX-License-Identifier: GPL-2.0
#include "cmd/common/watcher.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/file.h"
#include "base/thread.h"
#include "source/host.h"

#define THREAD_CHECK_MS 100
#define IDLE_MS 60000
/* timeout(1) signals us and then our process group, and means it once. */
#define DUPLICATE_INTERVAL (200 * NSEC_PER_MSEC)

int urs_watcher_init(struct urs_watcher *watcher)
{
	struct sigaction hangup;
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGCHLD);
	/* Respect nohup. */
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		sigaddset(&signals, SIGHUP);
	pthread_sigmask(SIG_BLOCK, &signals, NULL);
	*watcher = (struct urs_watcher){
		.signal_fd = signalfd(-1, &signals, SFD_CLOEXEC),
		.finish_fd = eventfd(0, EFD_CLOEXEC),
	};
	if (watcher->signal_fd < 0 || watcher->finish_fd < 0)
		return urs_fail_errno("cannot wait for signals");
	return 0;
}

int urs_watcher_add_process(struct urs_watcher *watcher, pid_t pid)
{
	int fd = (int)syscall(SYS_pidfd_open, pid, 0);

	if (fd < 0)
		return urs_fail_errno("cannot watch process %d", pid);
	*urs_vec_push(&watcher->process_fds) = fd;
	return 0;
}

static bool command_runs(struct urs_watcher *watcher)
{
	struct urs_child *command = watcher->command;

	urs_child_reap(command);
	if (!command->exited)
		return true;
	if (urs_source_is_stopping(watcher->source))
		return false;
	watcher->command_ended_first = true;
	return watcher->with_orphans && urs_child_find_orphan(command);
}

static bool targets_run(struct urs_watcher *watcher)
{
	if (watcher->command)
		return command_runs(watcher);
	while (watcher->tids.list.count &&
	       !urs_host_process_of(*urs_vec_last(&watcher->tids.list)))
		watcher->tids.list.count--;
	return watcher->process_fds.count || watcher->tids.list.count;
}

/* A terminal that closes sends SIGHUP, and the shell in it another. */
static bool is_second_request(const struct urs_watcher *watcher,
			      const struct signalfd_siginfo *info)
{
	if (info->ssi_signo == SIGHUP)
		return false;
	return (info->ssi_code == SI_KERNEL && watcher->signal_from_terminal) ||
	       urs_clock_now() > watcher->signal_time + DUPLICATE_INTERVAL;
}

static void take_signal(struct urs_watcher *watcher)
{
	struct signalfd_siginfo info;

	if (urs_read_all(watcher->signal_fd, &info, sizeof(info)) !=
		    sizeof(info) ||
	    info.ssi_signo == SIGCHLD)
		return;
	if (!watcher->signal) {
		watcher->signal = (int)info.ssi_signo;
		watcher->signal_from_terminal = info.ssi_code == SI_KERNEL;
		watcher->signal_time = urs_clock_now();
	} else if (is_second_request(watcher, &info)) {
		urs_note("interrupted again: not waiting any longer");
		quick_exit(128 + (int)info.ssi_signo);
	}
}

static int timeout_ms(const struct urs_watcher *watcher)
{
	u64 most = watcher->tids.list.count ? THREAD_CHECK_MS : IDLE_MS;
	u64 now = urs_clock_now();

	if (!watcher->deadline || urs_source_is_stopping(watcher->source))
		return (int)most;
	return (int)urs_min(most, (urs_max(watcher->deadline, now) - now) /
						  NSEC_PER_MSEC +
					  1);
}

static void *watch(void *argument)
{
	struct urs_watcher *watcher = argument;
	bool has_targets = watcher->command || watcher->process_fds.count ||
			   watcher->tids.list.count;

	for (;;) {
		struct pollfd ready[] = {
			{ watcher->finish_fd, POLLIN },
			{ watcher->signal_fd, POLLIN },
			{ watcher->process_fds.count ?
				  *urs_vec_last(&watcher->process_fds) :
				  -1,
			  POLLIN },
		};

		poll(ready, ARRAY_SIZE(ready), timeout_ms(watcher));
		if (ready[0].revents)
			return NULL;
		if (ready[1].revents)
			take_signal(watcher);
		if (ready[2].revents)
			close(watcher->process_fds
				      .items[--watcher->process_fds.count]);
		if ((has_targets && !targets_run(watcher)) || watcher->signal ||
		    (watcher->deadline && urs_clock_now() >= watcher->deadline))
			urs_source_stop(watcher->source);
	}
}

int urs_watcher_start(struct urs_watcher *watcher, struct urs_source *source)
{
	int error;

	watcher->source = source;
	error = urs_thread_start(&watcher->thread, "urs-watch", watch, watcher);
	watcher->started = !error;
	return error;
}

void urs_watcher_stop(struct urs_watcher *watcher)
{
	if (!watcher->started)
		return;
	eventfd_write(watcher->finish_fd, 1);
	pthread_join(watcher->thread, NULL);
	watcher->started = false;
}

bool urs_watcher_wait_for_command(struct urs_watcher *watcher, u64 nanoseconds)
{
	u64 deadline = urs_clock_now() + nanoseconds;

	for (;;) {
		struct pollfd ready = { watcher->signal_fd, POLLIN };
		u64 now = urs_clock_now();

		urs_child_reap(watcher->command);
		if (watcher->command->exited || now >= deadline)
			return watcher->command->exited;
		if (poll(&ready, 1,
			 (int)((deadline - now) / NSEC_PER_MSEC + 1)) > 0)
			take_signal(watcher);
	}
}

void urs_watcher_free(struct urs_watcher *watcher)
{
	urs_vec_for_each(fd, &watcher->process_fds)
		close(*fd);
	urs_vec_free(&watcher->process_fds);
	urs_vec_free(&watcher->tids.list);
	urs_close_indirect(&watcher->signal_fd);
	urs_close_indirect(&watcher->finish_fd);
}
