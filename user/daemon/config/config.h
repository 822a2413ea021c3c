/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_DAEMON_CONFIG_CONFIG_H
#define URS_DAEMON_CONFIG_CONFIG_H

#include "daemon/config/address.h"
#include "daemon/config/push.h"
#include "source/config.h"

#define URS_SETTINGS 28

/* The daemon's settings. They do not change once they are shared. */
struct urs_config {
	unsigned int references;
	/* Each setting's value as written. The strings below point into these. */
	char *values[URS_SETTINGS];
	/* Where each was set: "FILE:LINE: NAME" or "--NAME"; NULL for a default. */
	char *locations[URS_SETTINGS];

	const char *directory;
	u64 interval;
	u64 retention_age;
	u64 retention_size;
	const char *user;

	struct urs_source_config sampling;
	bool off_cpu;
	u64 off_cpu_rate;
	bool with_inlines;

	struct urs_push_config push;
	struct urs_address metrics;
};

struct urs_config *urs_config_ref(struct urs_config *config);
void urs_config_unref(struct urs_config *config);

static inline void urs_config_unref_indirect(struct urs_config **config)
{
	urs_config_unref(*config);
}

#define urs_autounref_config __cleanup(urs_config_unref_indirect)

/* How long samples may wait to be read, in ns. */
u64 urs_config_max_wait(const struct urs_config *config);

/* Compares two optional strings. */
bool urs_config_same_text(const char *a, const char *b);

#endif
