// SPDX-License-Identifier: GPL-2.0
#include "daemon/daemon.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <systemd/sd-daemon.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/file.h"
#include "daemon/config/checks.h"
#include "daemon/privileges/perf_helper.h"
#include "daemon/privileges/privileges.h"
#include "daemon/state.h"
#include "daemon/store/store.h"
#include "source/host.h"

/* Call it before any thread starts, so that all of them inherit the mask. */
static int open_signal_fd(int *fd)
{
	sigset_t signals;

	/* A closed log and a limit on file size are errors like any other. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	sigemptyset(&signals);
	sigaddset(&signals, SIGHUP);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGUSR1);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	*fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
	return *fd < 0 ? urs_fail_errno("signalfd") : 0;
}

/* Does all that needs privileges and drops them, before any thread starts. */
static int start_privileged(struct urs_daemon *daemon, int *folder_lock)
{
	const struct urs_config *config = daemon->config;
	struct urs_account account;
	int error = urs_privileges_forbid_dumps();

	error = error ?: urs_account_find(config->user, &account);
	error = error ?: urs_perf_helper_start(&account);
	error = error ?: urs_sampler_open(&daemon->sampler, config);
	if (error)
		return error;
	error = urs_store_lock(config->directory, account.uid, account.gid,
			       folder_lock);
	return error ?: urs_privileges_drop(&account);
}

static int start(struct urs_daemon *daemon)
{
	struct urs_config *config = daemon->config;
	struct urs_stats *stats = &daemon->stats;
	urs_autoclose int folder_lock = -1;
	int error = start_privileged(daemon, &folder_lock);

	error = error ?: urs_store_check_writable(config->directory);
	/* Check again, now as the user who will read the token and CA files. */
	error = error ?: urs_config_check(config);
	error = error ?:
			urs_exporter_start(&config->metrics, stats,
					   &daemon->exporter);
	error = error ?: urs_pusher_start(config, stats, &daemon->pusher);
	if (error)
		return error;
	error = urs_store_thread_start(config, folder_lock, stats,
				       daemon->pusher, &daemon->store);
	folder_lock = -1;
	error = error ?: urs_sampler_start(&daemon->sampler, config);
	if (!error)
		urs_interval_set_end(daemon,
				     daemon->sampler.source->start_time +
					     config->interval);
	return error;
}

static int reload(struct urs_daemon *daemon)
{
	int error;

	sd_notifyf(0, "RELOADING=1\nMONOTONIC_USEC=%llu",
		   urs_clock_now() / NSEC_PER_USEC);
	error = urs_daemon_reload(daemon);
	/* A reload that needed the helper has kept the old settings. */
	urs_perf_helper_clear();
	sd_notify(0, "READY=1");
	return error;
}

static int handle_signal(struct urs_daemon *daemon, int signal_fd)
{
	struct signalfd_siginfo info;

	if (read(signal_fd, &info, sizeof(info)) != sizeof(info))
		return 0;
	if (info.ssi_signo == SIGHUP)
		return reload(daemon);
	/* The interval ends once the samples up to now have left the rings. */
	if (info.ssi_signo == SIGUSR1)
		urs_interval_set_end(daemon, urs_min(daemon->interval_end,
						     urs_host_now()));
	else
		daemon->stopping = true;
	return 0;
}

static int read_samples(struct urs_daemon *daemon)
{
	struct urs_sampler *sampler = &daemon->sampler;
	int more = urs_sampler_step(sampler, &daemon->stats, 0);

	if (more <= 0)
		return more  ?:
			       urs_fail(-ENODEV,
					"the source of samples has ended");
	/* The profile is complete up to its end time, which lags the clock. */
	if (sampler->profile->end_time >= daemon->interval_end ||
	    urs_sampler_is_full(sampler))
		urs_interval_end(daemon);
	return urs_perf_helper_check();
}

static int wait_and_act(struct urs_daemon *daemon, int signal_fd)
{
	struct pollfd fds[] = {
		{ signal_fd, POLLIN },
		{ urs_collector_fd(daemon->sampler.collector), POLLIN },
	};

	if (poll(fds, ARRAY_SIZE(fds), -1) < 0)
		return errno == EINTR ? 0 : urs_fail_errno("poll");
	return fds[0].revents ? handle_signal(daemon, signal_fd) :
				read_samples(daemon);
}

static int serve(struct urs_daemon *daemon, int signal_fd)
{
	uint64_t watchdog_usec = 0;
	u64 next_ping = 0;
	int error;

	sd_watchdog_enabled(0, &watchdog_usec);
	sd_notify(0, "READY=1");
	urs_note("ready: profiles go to %s", daemon->config->directory);
	do {
		u64 now = urs_clock_now() / NSEC_PER_USEC;

		if (watchdog_usec && now >= next_ping) {
			sd_notify(0, "WATCHDOG=1");
			next_ping = now + watchdog_usec / 4;
		}
		error = wait_and_act(daemon, signal_fd);
	} while (!error && !daemon->stopping);
	sd_notify(0, "STOPPING=1");
	return error ?: urs_sampler_drain(&daemon->sampler, &daemon->stats);
}

/* Writes the last profile even after an error, and preserves its message. */
static void stop(struct urs_daemon *daemon)
{
	urs_autofree char *why = urs_strdup(urs_error_text());

	if (daemon->sampler.profile)
		urs_interval_end(daemon);
	urs_sampler_close(&daemon->sampler);
	if (urs_store_thread_stop(daemon->store))
		urs_print_error();
	else
		urs_pusher_stop(daemon->pusher);
	urs_exporter_stop(daemon->exporter);
	urs_config_unref(daemon->config);
	urs_set_error("%s", why);
}

int urs_daemon_run(const struct urs_config_origin *origin,
		   struct urs_config *config)
{
	/* Static, because a thread that hangs on the folder outlives this call. */
	static struct urs_daemon daemon = { .stats.complete_ratio = 1 };
	urs_autoclose int signal_fd = -1;
	int error;

	daemon.origin = origin;
	daemon.config = urs_config_ref(config);
	daemon.stats.start_time = urs_clock_read(CLOCK_REALTIME) / NSEC_PER_SEC;
	error = open_signal_fd(&signal_fd) ?: start(&daemon);
	error = error ?: serve(&daemon, signal_fd);
	stop(&daemon);
	return error;
}
