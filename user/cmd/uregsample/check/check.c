// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>

#include "base/error.h"
#include "cmd/common/options.h"
#include "cmd/uregsample/check/readiness.h"
#include "cmd/uregsample/check/self_test.h"
#include "cmd/uregsample/commands.h"

#define OPTION_SELF_TEST 0x100

struct options {
	bool self_test;
	struct urs_event_list events;
};

static error_t parse(int key, char *value, struct argp_state *state)
{
	struct options *options = state->input;

	switch (key) {
	case OPTION_SELF_TEST:
		options->self_test = true;
		return 0;
	case 'e':
		urs_option_check("-e",
				 urs_event_list_parse(value, &options->events));
		return 0;
	case ARGP_KEY_END:
		if (options->events.count > options->self_test)
			urs_usage_error(
				"-e takes one event, and needs --self-test");
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_option option_list[] = {
	{ "self-test", OPTION_SELF_TEST, NULL, 0,
	  "Also sample workloads whose registers and stacks are known, for a few seconds" },
	{ "event", 'e', "EVENT", 0,
	  "The self-test's event, such as cycles:pp (default: as for record)" },
	{}
};

static const struct argp check_argp = {
	.options = option_list,
	.parser = parse,
	.doc = "Says whether this machine is ready for sampling, and what to do if not."
	       "\vThe exit status is 1 if it is not, or if the self-test fails."
};

int urs_cmd_check(int argc, char **argv)
{
	struct options options = {};
	int passed;

	urs_options_parse(&check_argp, argc, argv, &options);
	if (!urs_print_readiness()) {
		printf("\nNot ready%s.\n",
		       options.self_test ? ", so the self-test was not run" :
					   "");
		return URS_EXIT_FAILURE;
	}
	puts("\nReady.");
	if (!options.self_test)
		return 0;
	fflush(stdout);
	passed = urs_self_test(&options.events);
	if (passed < 0) {
		urs_print_error();
		return urs_session_exit_status(passed);
	}
	puts(passed ?
		     "\nPassed." :
		     "\nFailed. Please put all of this output into a bug report.");
	return passed ? 0 : URS_EXIT_FAILURE;
}
