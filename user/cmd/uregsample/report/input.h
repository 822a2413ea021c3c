/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_CMD_UREGSAMPLE_REPORT_INPUT_H
#define URS_CMD_UREGSAMPLE_REPORT_INPUT_H

#include "cmd/common/options.h"
#include "profile/filter.h"

#define URS_DEFAULT_INPUT "uregsample.urs"

#define URS_INPUT_OPTION                                                                             \
	{                                                                                            \
		"input", 'i', "FILE", 0,                                                             \
			"A profile (" URS_DEFAULT_INPUT                                              \
			"), perf.data, a raw capture, a folder of profiles, or - for standard input" \
	}

/* Start with all zeroes. */
struct urs_input_options {
	struct urs_filter filter;
	struct urs_collect_options collect;
	/* These two save memory, by dropping what the report will not show. */
	bool no_times; /* samples may be added up: see profile/aggregate.h */
	unsigned int omit; /* enum urs_merge_flags; applies to folders */
};

/* Input: struct urs_input_options. The filters, and urs_unwinding_argp. */
extern const struct argp urs_input_argp;
/* The same, as the only child of a command. */
extern const struct argp_child urs_input_argps[];

/*
 * Loads and filters a profile, a perf.data file, a raw capture, "-" (one of
 * those on standard input) or a folder of profiles, merged.
 */
int urs_input_load(const char *path, const struct urs_input_options *options,
		   struct urs_profile **profile);

/* Ends the program with a usage error if @output would replace @input. */
void urs_input_protect(const char *input, const char *output);

/* Exits with status 0 when the output is closed, as in "report | head". */
void urs_end_quietly_on_sigpipe(void);

#endif
