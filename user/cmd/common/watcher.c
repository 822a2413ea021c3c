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
/* Signals closer together than this are one request, sent twice. */
#define REPEAT_INTERVAL (2 * NSEC_PER_SEC)

int urs_watcher_init(struct urs_watcher *watcher)
{
	struct sigaction hangup;
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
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

static bool targets_run(struct urs_watcher *watcher)
{
	while (watcher->tids.list.count &&
	       !urs_host_process_of(*urs_vec_last(&watcher->tids.list)))
		watcher->tids.list.count--;
	return watcher->process_fds.count || watcher->tids.list.count;
}

static void take_signal(struct urs_watcher *watcher, u64 *first_time)
{
	struct signalfd_siginfo info;

	if (urs_read_all(watcher->signal_fd, &info, sizeof(info)) !=
	    sizeof(info))
		return;
	if (!watcher->signal) {
		watcher->signal = (int)info.ssi_signo;
		watcher->signal_from_terminal = info.ssi_code == SI_KERNEL;
		*first_time = urs_clock_now();
	} else if (urs_clock_now() > *first_time + REPEAT_INTERVAL) {
		urs_note("interrupted again: not waiting for the last samples");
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
	bool has_targets = watcher->process_fds.count ||
			   watcher->tids.list.count;
	u64 signal_time = 0;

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
			take_signal(watcher, &signal_time);
		if (ready[2].revents)
			close(watcher->process_fds
				      .items[--watcher->process_fds.count]);
		if (watcher->signal || (has_targets && !targets_run(watcher)) ||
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

void urs_watcher_finish(struct urs_watcher *watcher)
{
	if (watcher->started) {
		eventfd_write(watcher->finish_fd, 1);
		pthread_join(watcher->thread, NULL);
	}
	urs_vec_for_each(fd, &watcher->process_fds)
		close(*fd);
	urs_vec_free(&watcher->process_fds);
	urs_vec_free(&watcher->tids.list);
	urs_close_indirect(&watcher->signal_fd);
	urs_close_indirect(&watcher->finish_fd);
}
