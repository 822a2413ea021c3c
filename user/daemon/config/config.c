// SPDX-License-Identifier: GPL-2.0
#include "daemon/config/config.h"

#include "base/clock.h"

#define MAX_WAIT_LIMIT (500 * NSEC_PER_MSEC)

struct urs_config *urs_config_ref(struct urs_config *config)
{
	__atomic_add_fetch(&config->references, 1, __ATOMIC_RELAXED);
	return config;
}

void urs_config_unref(struct urs_config *config)
{
	if (!config ||
	    __atomic_sub_fetch(&config->references, 1, __ATOMIC_ACQ_REL))
		return;
	for (size_t i = 0; i < URS_SETTINGS; i++) {
		free(config->values[i]);
		free(config->locations[i]);
	}
	urs_vec_for_each(label, &config->push.labels)
		free(*label);
	urs_vec_free(&config->push.labels);
	urs_vec_free(&config->sampling.cpus.list);
	urs_vec_free(&config->sampling.pids.list);
	free(config);
}

/* At the daemon's low rate, a wake-up costs more than the samples that it reads. */
u64 urs_config_max_wait(const struct urs_config *config)
{
	return urs_min(MAX_WAIT_LIMIT, config->interval / 4);
}

bool urs_config_same_text(const char *a, const char *b)
{
	return a && b ? !strcmp(a, b) : a == b;
}
