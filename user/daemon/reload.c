// SPDX-License-Identifier: GPL-2.0
/*
 * A reload takes effect as a whole or not at all: everything that the new
 * settings need is acquired before anything is released.
 */
#include <errno.h>

#include "base/error.h"
#include "daemon/state.h"
#include "source/host.h"

struct change {
	struct urs_config *config;
	struct urs_sampler sampler; /* closed if the session stays */
};

/* Leaves the current folder alone, since it may hang. */
static int check_folder(const struct urs_daemon *daemon, const char *folder)
{
	if (!strcmp(folder, daemon->config->directory))
		return 0;
	return urs_store_thread_check_folder(daemon->store, folder);
}

static int prepare_sampler(const struct urs_daemon *daemon,
			   struct change *change)
{
	int error;

	if (urs_config_same_sampling(daemon->config, change->config))
		return 0;
	error = urs_sampler_open(&change->sampler, change->config);
	/* -EPIPE says that there is no perf helper. */
	if (error == -EACCES || error == -EPERM || error == -EPIPE)
		return urs_fail(
			error,
			"sampling differently needs privileges that were given up, and so a restart (%s)",
			urs_error_text());
	return error;
}

/* Stops the old server first, since the new one may want the same port. */
static int move_exporter(struct urs_daemon *daemon,
			 const struct urs_address *address)
{
	const struct urs_address *old = &daemon->config->metrics;
	urs_autofree char *why = NULL;
	int error;

	if (urs_address_equal(address, old) && daemon->exporter)
		return 0;
	urs_exporter_stop(daemon->exporter);
	error = urs_exporter_start(address, &daemon->stats, &daemon->exporter);
	if (!error)
		return 0;
	why = urs_strdup(urs_error_text());
	if (urs_exporter_start(old, &daemon->stats, &daemon->exporter))
		urs_print_error();
	return urs_fail(error, "%s", why);
}

static int prepare(struct urs_daemon *daemon, struct change *change)
{
	int error = urs_config_load(daemon->origin, &change->config);

	if (error)
		return error;
	if (!urs_config_same_text(daemon->config->user, change->config->user))
		return urs_fail(-EPERM, "user: changing it needs a restart");
	error = check_folder(daemon, change->config->directory);
	error = error ?: prepare_sampler(daemon, change);
	return error ?: move_exporter(daemon, &change->config->metrics);
}

static int replace_sampler(struct urs_daemon *daemon, struct change *change)
{
	if (urs_sampler_drain(&daemon->sampler, &daemon->stats))
		urs_print_error();
	urs_interval_end(daemon);
	urs_sampler_close(&daemon->sampler);
	daemon->sampler = change->sampler;
	change->sampler = (struct urs_sampler){};
	return urs_sampler_start(&daemon->sampler, change->config);
}

static int commit(struct urs_daemon *daemon, struct change *change)
{
	int error = change->sampler.source ? replace_sampler(daemon, change) :
					     0;

	/* Do not extend an interval that is over, or that SIGUSR1 has ended. */
	if (!error)
		urs_interval_set_end(
			daemon, daemon->interval_end > urs_host_now() ?
					daemon->sampler.profile->start_time +
						change->config->interval :
					daemon->interval_end);
	urs_config_unref(daemon->config);
	daemon->config = urs_config_ref(change->config);
	urs_source_lower_max_wait(daemon->sampler.source,
				  urs_config_max_wait(daemon->config));
	urs_store_thread_configure(daemon->store, daemon->config);
	urs_pusher_configure(daemon->pusher, daemon->config);
	return error;
}

int urs_daemon_reload(struct urs_daemon *daemon)
{
	struct change change = {};
	int error = 0;

	if (prepare(daemon, &change)) {
		daemon->stats.reload_failures++;
		urs_warn("keeping the old settings: %s", urs_error_text());
	} else {
		error = commit(daemon, &change);
		daemon->stats.reloads++;
		if (!error)
			urs_note("reloaded");
	}
	urs_sampler_close(&change.sampler);
	urs_config_unref(change.config);
	return error;
}
