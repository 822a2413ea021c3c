// SPDX-License-Identifier: GPL-2.0
/* Chooses between the module and perf_event_open. */
#include <errno.h>
#include <sys/resource.h>

#include "base/error.h"
#include "source/device/session.h"
#include "source/device/source.h"
#include "source/host.h"
#include "source/perf/source.h"

static int check_tasks(const struct urs_ids *ids, const char *kind)
{
	urs_vec_for_each(id, &ids->list)
		if (!urs_host_process_of(*id))
			return urs_fail(-ESRCH, "there is no %s %u", kind, *id);
	return 0;
}

/* Each event needs a descriptor for each CPU, and each mapped file needs one. */
static void raise_descriptor_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit))
		return;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}

static int fall_back(const char *why, const struct urs_source_config *config,
		     struct urs_source **source)
{
	int error = urs_perf_source_open(config, source);

	if (error)
		return urs_fail(error, "%s, and %s", why, urs_error_text());
	urs_note(
		"%s, so using perf_event_open: stacks up to 64 KiB, and only to the first absent page",
		why);
	return 0;
}

int urs_source_open_live(const struct urs_source_config *config,
			 struct urs_source **source)
{
	struct uregsample_info module;
	int error = check_tasks(&config->pids, "process");

	error = error ?: check_tasks(&config->tids, "thread");
	error = error ?: urs_host_check_cpus(&config->cpus);
	if (error)
		return error;
	raise_descriptor_limit();
	if (config->kind == URS_SOURCE_PERF)
		return urs_perf_source_open(config, source);
	error = urs_device_probe(&module);
	if (!error)
		return urs_device_source_open(config, source);
	if (config->kind == URS_SOURCE_DEVICE ||
	    urs_source_config_needs_module(config))
		return error;
	if (error == -ENODEV)
		return fall_back("the module is not loaded", config, source);
	if (error == -EACCES)
		return fall_back(UREGSAMPLE_DEVICE " needs root", config,
				 source);
	return error;
}
