/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_CMD_UREGSAMPLE_REPORT_INPUT_OPTIONS_H
#define URS_CMD_UREGSAMPLE_REPORT_INPUT_OPTIONS_H

#include "cmd/common/options.h"
#include "profile/filter.h"
#include "profile/merge.h"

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

/* The enum urs_merge_flags that the user asked for. */
static inline unsigned int
urs_input_merge_flags(const struct urs_input_options *options)
{
	return options->collect.no_inline ? URS_MERGE_NO_INLINE : 0;
}

/* Whether samples may be added up before the filter has seen them. */
static inline bool
urs_input_aggregates_early(const struct urs_input_options *options)
{
	return options->no_times && !urs_filter_needs_times(&options->filter);
}

#endif
