// SPDX-License-Identifier: GPL-2.0
#include "base/error.h"
#include "cmd/common/options.h"
#include "daemon/config/print.h"
#include "daemon/daemon.h"

enum {
	OPTION_CHECK = 0x100,
	OPTION_FIRST_SETTING
};

struct arguments {
	struct urs_config_origin origin;
	bool check;
};

static int key_of(const struct urs_setting *setting)
{
	int index = (int)(setting - urs_settings);

	return setting->letter ?: OPTION_FIRST_SETTING + index;
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
	struct arguments *arguments = state->input;

	for (size_t i = 0; i < URS_SETTINGS; i++)
		if (key == key_of(&urs_settings[i])) {
			*urs_vec_push(&arguments->origin.overrides) =
				(struct urs_override){ &urs_settings[i], text };
			return 0;
		}
	switch (key) {
	case 'c':
		arguments->origin.path = text;
		return 0;
	case OPTION_CHECK:
		arguments->check = true;
		return 0;
	case ARGP_KEY_ARG:
		urs_usage_error("unexpected '%s': name a file with --config",
				text);
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static void parse_arguments(int argc, char **argv, struct arguments *arguments)
{
	struct argp_option options[3 + URS_SETTINGS + 1] = {
		{ "config", 'c', "FILE", 0,
		  "Read the settings from FILE [" URS_CONFIG_FILE "]" },
		{ "check", OPTION_CHECK, NULL, 0,
		  "Check the settings, print them and end" },
		{ .doc = "Settings, which win over the file's lines of the same name:" },
	};
	const struct argp argp = {
		options, parse_option, NULL,
		"Profile the whole machine continuously, into one file an interval."
		"\vRead the files with: uregsample report -i FOLDER --since 10m"
	};
	char help[URS_SETTINGS][128];

	for (size_t i = 0; i < URS_SETTINGS; i++) {
		const struct urs_setting *setting = &urs_settings[i];

		snprintf(help[i], sizeof(help[i]), "%s [%s]", setting->help,
			 setting->initial ?: "");
		options[3 + i] = (struct argp_option){
			setting->name, key_of(setting), setting->argument, 0,
			setting->initial ? help[i] : setting->help
		};
	}
	urs_options_parse(&argp, argc, argv, arguments);
}

int main(int argc, char **argv)
{
	urs_autounref_config struct urs_config *config = NULL;
	struct arguments arguments = {};
	int status = 0;

	parse_arguments(argc, argv, &arguments);
	if (urs_config_load(&arguments.origin, &config))
		status = URS_EXIT_USAGE;
	else if (arguments.check)
		urs_config_print(config, stdout);
	else if (urs_daemon_run(&arguments.origin, config))
		status = URS_EXIT_FAILURE;
	if (status)
		urs_print_error();
	urs_vec_free(&arguments.origin.overrides);
	return status;
}
