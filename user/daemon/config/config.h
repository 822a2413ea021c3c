/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_DAEMON_CONFIG_CONFIG_H
#define URS_DAEMON_CONFIG_CONFIG_H

#include <stdio.h>

#include "daemon/config/address.h"
#include "source/config.h"

#define URS_SETTINGS 25

/* Text that is not set is NULL. Durations are in ns. */
struct urs_push_config {
	const char *url;
	const char *name;
	URS_VEC(char *) labels; /* "name=value" */
	const char *tenant;
	const char *token_file;
	const char *user;
	const char *ca_file;
	u64 timeout;
	u64 max_backoff;
};

/* The daemon's settings. They do not change once they are shared. */
struct urs_config {
	unsigned int references;
	/* Each setting as it was written. The text below points into these. */
	char *typed[URS_SETTINGS];
	/* Where: "FILE:LINE: NAME" or "--NAME"; NULL for a default. */
	char *places[URS_SETTINGS];

	const char *directory;
	u64 interval;
	u64 retention_age;
	u64 retention_size;
	const char *user;

	struct urs_source_config sampling;
	bool with_inlines;

	struct urs_push_config push;
	struct urs_address metrics;
};

/* Every setting has its default. The caller has the one reference. */
struct urs_config *urs_config_new(void);
struct urs_config *urs_config_ref(struct urs_config *config);
void urs_config_unref(struct urs_config *config);

static inline void urs_config_unref_indirect(struct urs_config **config)
{
	urs_config_unref(*config);
}

#define urs_autounref_config __cleanup(urs_config_unref_indirect)

/* Those that are set, as the lines of a file, without passwords. */
void urs_config_print(const struct urs_config *config, FILE *out);

/* How long samples may wait to be read, in ns. */
u64 urs_config_max_wait(const struct urs_config *config);
/* Whether one session of the source serves both. */
bool urs_config_samples_alike(const struct urs_config *a,
			      const struct urs_config *b);

/* Either may be NULL. */
bool urs_config_same_text(const char *a, const char *b);

#endif
