/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_DAEMON_CONFIG_PUSH_H
#define URS_DAEMON_CONFIG_PUSH_H

#include "base/vec.h"

enum urs_push_protocol_kind {
	URS_PUSH_PYROSCOPE,
	URS_PUSH_OTLP,
};

/* Text that is not set is NULL. Durations are in ns. */
struct urs_push_config {
	const char *url;
	enum urs_push_protocol_kind protocol;
	const char *name;
	URS_VEC(char *) labels; /* "name=value" */
	const char *tenant;
	const char *token_file;
	const char *user;
	const char *ca_file;
	u64 timeout;
	u64 max_backoff;
};

int urs_push_check_url(const char *url);
int urs_push_check_name(const char *name);
/* "env=prod" or "env=prod, zone=a". A later value replaces an earlier one. */
int urs_push_add_labels(struct urs_push_config *push, const char *text);
/* The label that starts with @prefix, such as "env="; or NULL. */
char **urs_push_find_label(const struct urs_push_config *push,
			   const char *prefix);
/* Leaves *@token unchanged if no token file is set. The caller frees it. */
int urs_push_read_token(const struct urs_push_config *push, char **token);

#endif
