/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_DAEMON_CONFIG_SETTINGS_H
#define URS_DAEMON_CONFIG_SETTINGS_H

#include "daemon/config/config.h"

/* Each setting is a line of the file, and an option of the same name. */
struct urs_setting {
	const char *name;
	const char *argument;
	const char *help;
	const char *initial; /* NULL if it starts unset */
	char letter; /* of a short option, or 0 */
	bool repeats;
	bool resamples; /* a change needs a new session of the source */
	bool needs_unit; /* assuming the wrong one would delete profiles */

	int (*parse)(const struct urs_setting *setting, const char *text,
		     void *field);
	size_t offset; /* in struct urs_config */
	const char *least; /* a quantity's limits, as they would be written */
	const char *most;
};

extern const struct urs_setting urs_settings[URS_SETTINGS];

/* A configuration with every default. The caller has the only reference. */
struct urs_config *urs_config_new(void);
/* Whether @a and @b can share one session of the source. */
bool urs_config_same_sampling(const struct urs_config *a,
			      const struct urs_config *b);

/* Case does not matter, and _ stands for -. */
int urs_setting_find(const char *name, const struct urs_setting **setting);
/*
 * Empty @text unsets what has no default. After an error, whose message does
 * not name the setting, @config is only good for freeing.
 */
int urs_setting_apply(const struct urs_setting *setting, const char *text,
		      struct urs_config *config);
/* Notes where the setting is set, for error messages. Takes over @location. */
void urs_setting_set_location(const struct urs_setting *setting, char *location,
			      struct urs_config *config);
/* Prefixes the error with the setting's file and line, and returns @error. */
int urs_setting_prefix_error(const struct urs_setting *setting,
			     const struct urs_config *config, int error);

#endif
