/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_DAEMON_CONFIG_FILE_H
#define URS_DAEMON_CONFIG_FILE_H

#include "daemon/config/settings.h"

#define URS_CONFIG_FILE "/etc/uregsampled.conf"

struct urs_override {
	const struct urs_setting *setting;
	const char *value;
};

/* Where the settings come from, at the start and at each reload. */
struct urs_config_origin {
	const char *path; /* NULL: URS_CONFIG_FILE, which need not exist */
	URS_VEC(struct urs_override) overrides; /* from the command line */
};

int urs_config_load(const struct urs_config_origin *origin,
		    struct urs_config **config);

/* Applies a file's UTF-8 @text. The error starts with "@name:LINE:". */
int urs_config_parse(const char *name, const char *text,
		     struct urs_config *config);

#endif
