// SPDX-License-Identifier: GPL-2.0
#include "daemon/config/checks.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/error.h"
#include "daemon/config/settings.h"
#include "daemon/privileges/privileges.h"
#include "source/host.h"

#define OTLP_LABELS_MAX 16

static int check_user(const struct urs_config *config)
{
	struct urs_account account;

	return urs_account_find(config->user, &account);
}

static int check_cpus(const struct urs_config *config)
{
	return urs_host_check_cpus(&config->sampling.cpus);
}

static int check_stack_size(const struct urs_config *config)
{
	const struct urs_source_config alone = {
		.stack_size = config->sampling.stack_size,
	};
	const char *feature = urs_source_config_needs_module(&alone);

	if (feature && config->sampling.kind == URS_SOURCE_PERF)
		return urs_fail(-EINVAL,
				"%s needs the module: set source = device",
				feature);
	return 0;
}

static int check_off_cpu(const struct urs_config *config)
{
	if (config->off_cpu && config->sampling.kind == URS_SOURCE_PERF)
		return urs_fail(-EINVAL,
				"needs the module: set source = device");
	return 0;
}

/* Our own attributes take the rest of the 30 labels that Pyroscope allows. */
static int check_push_labels(const struct urs_config *config)
{
	if (config->push.protocol == URS_PUSH_OTLP &&
	    config->push.labels.count > OTLP_LABELS_MAX)
		return urs_fail(-E2BIG, "more than %d labels with otlp",
				OTLP_LABELS_MAX);
	return 0;
}

static int check_push_user(const struct urs_config *config)
{
	if (config->push.user && !config->push.token_file)
		return urs_fail(-EINVAL,
				"needs push-token-file, for its password");
	return 0;
}

static int check_token_file(const struct urs_config *config)
{
	urs_autofree char *token = NULL;

	if (!config->push.url)
		return 0;
	return urs_push_read_token(&config->push, &token);
}

static int check_ca_file(const struct urs_config *config)
{
	const char *path = config->push.url ? config->push.ca_file : NULL;

	if (path && faccessat(AT_FDCWD, path, R_OK, AT_EACCESS))
		return urs_fail_errno("%s", path);
	return 0;
}

static const struct check {
	const char *setting;
	int (*run)(const struct urs_config *config);
} checks[] = {
	{ "user", check_user },
	{ "cpus", check_cpus },
	{ "stack-size", check_stack_size },
	{ "off-cpu", check_off_cpu },
	{ "push-label", check_push_labels },
	{ "push-user", check_push_user },
	{ "push-token-file", check_token_file },
	{ "push-ca-file", check_ca_file },
};

int urs_config_check(const struct urs_config *config)
{
	for (size_t i = 0; i < ARRAY_SIZE(checks); i++) {
		int error = checks[i].run(config);
		const struct urs_setting *setting;

		if (error && !urs_setting_find(checks[i].setting, &setting))
			return urs_setting_prefix_error(setting, config, error);
	}
	return 0;
}
