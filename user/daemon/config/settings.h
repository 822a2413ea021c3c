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
	bool needs_unit; /* a guess would delete profiles */

	int (*parse)(const struct urs_setting *setting, const char *text,
		     void *field);
	size_t offset; /* in struct urs_config */
	const char *least; /* of a quantity, as it would be typed */
	const char *most;
};

extern const struct urs_setting urs_settings[URS_SETTINGS];

/* Case does not matter, and _ stands for -. */
int urs_setting_find(const char *name, const struct urs_setting **setting);
/*
 * Empty @text unsets what has no default. After an error, whose message does
 * not name the setting, @config is only fit to be freed.
 */
int urs_setting_apply(const struct urs_setting *setting, const char *text,
		      struct urs_config *config);
/* Takes over @place, which says where the setting is about to be made. */
void urs_setting_locate(const struct urs_setting *setting, char *place,
			struct urs_config *config);
/* Puts that place in front of the message, and returns @error. */
int urs_setting_blame(const struct urs_setting *setting,
		      const struct urs_config *config, int error);

#endif
