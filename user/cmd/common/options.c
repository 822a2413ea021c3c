// SPDX-License-Identifier: GPL-2.0
#include "cmd/common/options.h"

#include <errno.h>
#include <stdarg.h>

#include "base/error.h"

void urs_usage_error(const char *format, ...)
{
	char text[1024];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	urs_note("%s", text);
	exit(URS_EXIT_USAGE);
}

void urs_option_check(const char *option, int error)
{
	if (error == -EACCES) {
		urs_note("%s: %s", option, urs_error_text());
		exit(URS_EXIT_FAILURE);
	}
	if (error)
		urs_usage_error("%s: %s", option, urs_error_text());
}

u64 urs_option_value(const char *option, const char *text,
		     int (*parse)(const char *text, u64 *value), u64 most)
{
	u64 value = 0;

	urs_option_check(option, parse(text, &value));
	if (!value)
		urs_usage_error("%s: it must be more than 0", option);
	if (value > most && most % MIB == 0)
		urs_usage_error("%s: '%s' is above the limit of %lluMiB",
				option, text, most / MIB);
	if (value > most)
		urs_usage_error("%s: '%s' is above the limit of %llu", option,
				text, most);
	return value;
}

void urs_options_parse(const struct argp *argp, int argc, char **argv,
		       void *input)
{
	argp_err_exit_status = URS_EXIT_USAGE;
	argp_program_version = "uregsample " URS_VERSION;
	if (argp_parse(argp, argc, argv, ARGP_IN_ORDER, NULL, input))
		exit(URS_EXIT_USAGE);
}
