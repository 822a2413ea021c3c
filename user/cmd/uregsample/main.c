// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "base/error.h"
#include "cmd/common/options.h"
#include "cmd/uregsample/commands.h"

static const struct command {
	const char *name;
	int (*run)(int argc, char **argv);
	const char *purpose;
} commands[] = {
	{ "record", urs_cmd_record,
	  "sample a command, a process or the system" },
	{ "report", urs_cmd_report, "show a profile, or a perf.data file" },
	{ "annotate", urs_cmd_annotate,
	  "show the samples of a function's lines and instructions" },
	{ "script", urs_cmd_script, "print every sample with its stack" },
	{ "diff", urs_cmd_diff, "show what got slower between two profiles" },
	{ "top", urs_cmd_top, "show the busiest functions, live" },
	{ "list", urs_cmd_list, "show what this machine can sample" },
	{ "check", urs_cmd_check,
	  "say whether this machine is ready, and test it" },
};

static void print_usage(FILE *out)
{
	fputs("Usage: uregsample COMMAND [OPTION...]\n"
	      "A profiler that gets whole stacks without frame pointers.\n\n",
	      out);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		fprintf(out, "  %-10s%s\n", commands[i].name,
			commands[i].purpose);
	fputs("\nFrom a command to a flame graph:\n"
	      "  uregsample record -o out.html -- COMMAND\n\n"
	      "'uregsample COMMAND --help' lists a command's options.\n",
	      out);
}

static int run(const char *name, int argc, char **argv)
{
	urs_autofree char *title = urs_format("uregsample %s", name);

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		if (strcmp(name, commands[i].name) != 0)
			continue;
		argv[0] = title;
		return commands[i].run(argc, argv);
	}
	urs_usage_error("'%s' is not a command: see 'uregsample --help'", name);
}

int main(int argc, char **argv)
{
	const char *name = argv[1];

	if (argc < 2) {
		print_usage(stderr);
		return URS_EXIT_USAGE;
	}
	if (!strcmp(name, "--version") || !strcmp(name, "-V")) {
		puts("uregsample " URS_VERSION);
		return 0;
	}
	if (!strcmp(name, "help") && argc > 2)
		return run(argv[2], 2, (char *[]){ NULL, "--help", NULL });
	if (!strcmp(name, "help") || !strcmp(name, "--help") ||
	    !strcmp(name, "-h")) {
		print_usage(stdout);
		return 0;
	}
	return run(name, argc - 1, argv + 1);
}
