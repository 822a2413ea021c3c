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

/* Before any thread starts, so that all of them inherit the mask. */
static int take_signals(void)
{
	sigset_t signals;
	int fd;

	/* A closed log and a limit on file size are errors like any other. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	sigemptyset(&signals);
	sigaddset(&signals, SIGHUP);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGUSR1);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
	return fd < 0 ? urs_fail_errno("signalfd") : fd;
}

/* All that needs privileges, in the one thread that there is so far. */
static int start_privileged(struct urs_daemon *daemon)
{
	const struct urs_config *config = daemon->config;
	struct urs_account account;
	int error = urs_privileges_forbid_dumps();

	error = error ?: urs_account_find(config->user, &account);
	error = error ?: urs_perf_helper_start(&account);
	error = error ?: urs_sampler_open(&daemon->sampler, config);
	if (error)
		return error;
	error = urs_store_claim(config->directory, account.uid, account.gid,
				&daemon->folder_lock);
	return error ?: urs_privileges_drop(&account);
}

static int start(struct urs_daemon *daemon)
{
	struct urs_config *config = daemon->config;
	struct urs_stats *stats = &daemon->stats;
	int error = start_privileged(daemon);

	error = error ?: urs_store_check_writable(config->directory);
	/* Again, as the user who will read the files. */
	error = error ?: urs_config_check(config);
	if (error)
		return error;
	urs_interval_sweep(daemon);
	error = urs_exporter_start(&config->metrics, stats, &daemon->exporter);
	error = error ?: urs_pusher_start(config, stats, &daemon->pusher);
	error = error ?: urs_sampler_start(&daemon->sampler, config);
	daemon->interval_end =
		daemon->sampler.source->start_time + config->interval;
	return error;
}

static int reload(struct urs_daemon *daemon)
{
	int error;

	sd_notifyf(0, "RELOADING=1\nMONOTONIC_USEC=%llu",
		   urs_clock_now() / NSEC_PER_USEC);
	error = urs_daemon_reload(daemon);
	sd_notify(0, "READY=1");
	return error;
}

/* Returns 1 to go on, 0 to stop, or -errno. So do the next two. */
static int obey_signal(struct urs_daemon *daemon, int signal_fd)
{
	struct signalfd_siginfo info;

	if (read(signal_fd, &info, sizeof(info)) != sizeof(info))
		return 1;
	if (info.ssi_signo == SIGHUP)
		return reload(daemon) ?: 1;
	if (info.ssi_signo != SIGUSR1)
		return 0;
	/* Not at once: the samples up to now are still in the rings. */
	daemon->interval_end = urs_min(daemon->interval_end, urs_host_now());
	return 1;
}

/* A round says up to when it has told everything: that ends an interval. */
static int take_round(struct urs_daemon *daemon)
{
	struct urs_sampler *sampler = &daemon->sampler;
	int more = urs_sampler_step(sampler, &daemon->stats, 0);

	if (!more)
		return urs_fail(-ENODEV, "the source of samples has ended");
	if (more > 0 && (sampler->profile->end_time >= daemon->interval_end ||
			 urs_sampler_is_full(sampler)))
		urs_interval_end(daemon);
	return more;
}

static int wait_and_act(struct urs_daemon *daemon, int signal_fd)
{
	struct pollfd fds[] = {
		{ signal_fd, POLLIN },
		{ urs_collector_fd(daemon->sampler.collector), POLLIN },
	};

	if (poll(fds, ARRAY_SIZE(fds), -1) < 0)
		return errno == EINTR ? 1 : urs_fail_errno("poll");
	return fds[0].revents ? obey_signal(daemon, signal_fd) :
				take_round(daemon);
}

static int serve(struct urs_daemon *daemon, int signal_fd)
{
	uint64_t watchdog_usec = 0;
	u64 next_feed = 0;
	int more;

	sd_watchdog_enabled(0, &watchdog_usec);
	sd_notify(0, "READY=1");
	urs_note("ready: profiles go to %s", daemon->config->directory);
	do {
		u64 now = urs_clock_now() / NSEC_PER_USEC;

		if (watchdog_usec && now >= next_feed) {
			sd_notify(0, "WATCHDOG=1");
			next_feed = now + watchdog_usec / 4;
		}
		more = wait_and_act(daemon, signal_fd);
	} while (more > 0);
	sd_notify(0, "STOPPING=1");
	return more ?: urs_sampler_drain(&daemon->sampler, &daemon->stats);
}

/* The last profile is kept even after an error, whose message must survive. */
static void stop(struct urs_daemon *daemon)
{
	urs_autofree char *why = urs_strdup(urs_error_text());

	if (daemon->sampler.profile)
		urs_interval_end(daemon);
	urs_sampler_close(&daemon->sampler);
	urs_pusher_stop(daemon->pusher);
	urs_exporter_stop(daemon->exporter);
	urs_close_indirect(&daemon->folder_lock);
	urs_config_unref(daemon->config);
	urs_set_error("%s", why);
}

int urs_daemon_run(const struct urs_config_origin *origin,
		   struct urs_config *config)
{
	struct urs_daemon daemon = {
		.origin = origin,
		.config = urs_config_ref(config),
		.stats.complete_ratio = 1,
		.stats.start_time =
			urs_clock_read(CLOCK_REALTIME) / NSEC_PER_SEC,
		.folder_lock = -1,
		.writing.activity = "writing profiles",
		.queueing.activity = "queueing profiles to push",
		.sweeping.activity = "deleting old profiles",
	};
	urs_autoclose int signal_fd = take_signals();
	int error = signal_fd < 0 ? signal_fd : start(&daemon);

	error = error ?: serve(&daemon, signal_fd);
	stop(&daemon);
	return error;
}
