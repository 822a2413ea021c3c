// SPDX-License-Identifier: GPL-2.0
#include "base/error.h"
#include "base/text.h"
#include "cmd/uregsample/commands.h"
#include "cmd/uregsample/report/input.h"
#include "format/html/flamegraph.h"
#include "profile/file/output.h"

#define DEFAULT_ROWS 30

enum {
	OPTION_RELATIVE = 0x100,
	OPTION_SORT,
	OPTION_MIN_PERCENT,
	OPTION_TITLE,
};

struct diff_options {
	const char *paths[URS_DIFF_SIDES];
	const char *output;
	const char *format;
	bool relative;
	bool by_total;
	struct urs_input_options input;
	struct urs_format_options formatting;
};

static const struct argp_option option_list[] = {
	{ "output", 'o', "FILE", 0,
	  "Write to FILE; a name that ends in .html gives a flame graph" },
	{ "format", 'f', "FORMAT", 0, "table (the default) or flamegraph" },
	{ "relative", OPTION_RELATIVE, NULL, 0,
	  "Compare shares, for runs that did different amounts of work" },
	{ "sort", OPTION_SORT, "KEY", 0,
	  "self (the default), or total: with the functions that each calls" },
	{ "limit", 'n', "N", 0,
	  "Show the N largest changes (default 30, 0 for all)" },
	{ "min-percent", OPTION_MIN_PERCENT, "PERCENT", 0,
	  "Leave out changes below this share of the whole" },
	{ "title", OPTION_TITLE, "TEXT", 0, "The flame graph's title" },
	{}
};

/* Parses an option that takes one of two words. Returns true for @second. */
static bool is_second(const char *option, const char *value, const char *first,
		      const char *second)
{
	if (strcmp(value, first) != 0 && strcmp(value, second) != 0)
		urs_usage_error("%s: '%s' is not %s or %s", option, value,
				first, second);
	return !strcmp(value, second);
}

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	struct diff_options *options = state->input;
	struct urs_format_options *formatting = &options->formatting;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &options->input;
		break;
	case 'o':
		options->output = value;
		break;
	case 'n':
		urs_option_check("--limit",
				 urs_parse_count(value, &formatting->limit));
		break;
	case 'f':
		options->format = value;
		break;
	case OPTION_RELATIVE:
		options->relative = true;
		break;
	case OPTION_SORT:
		options->by_total = is_second("--sort", value, "self", "total");
		break;
	case OPTION_MIN_PERCENT:
		urs_option_check("--min-percent",
				 urs_parse_percent(value,
						   &formatting->min_percent));
		break;
	case OPTION_TITLE:
		formatting->title = value;
		break;
	case ARGP_KEY_ARG:
		if (state->arg_num >= URS_DIFF_SIDES)
			urs_usage_error("%s: diff takes only two profiles",
					value);
		options->paths[state->arg_num] = value;
		break;
	case ARGP_KEY_END:
		if (!options->paths[URS_DIFF_AFTER])
			urs_usage_error(
				"diff needs two profiles: BEFORE AFTER");
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

static const struct argp diff_argp = {
	.options = option_list,
	.parser = parse_option,
	.args_doc = "BEFORE AFTER",
	.doc = "Show what got slower between two profiles.",
	.children =
		(const struct argp_child[]){
			{ &urs_input_argp, 0,
			  "Filters, for both profiles:", 2 },
			{} },
};

static bool wants_flamegraph(const struct diff_options *options)
{
	const struct urs_format *format = urs_format_by_path(options->output);

	if (options->format)
		return is_second("--format", options->format, "table",
				 "flamegraph");
	if (format && format->write == urs_write_flamegraph)
		return true;
	if (urs_text_ends_with(options->output, ".urs") ||
	    (format && !urs_text_ends_with(options->output, ".txt")))
		urs_usage_error(
			"--output: diff writes a table (.txt) or a flame graph (.html), not \"%s\"",
			options->output);
	return false;
}

static int load(const struct diff_options *options, struct urs_diff *diff)
{
	struct urs_profile *before = NULL, *after = NULL;
	int error = urs_input_load(options->paths[URS_DIFF_BEFORE],
				   &options->input, &before);

	if (!error)
		error = urs_input_load(options->paths[URS_DIFF_AFTER],
				       &options->input, &after);
	if (!error)
		error = urs_diff_init(diff, before, after, options->relative);
	urs_profile_free(before);
	urs_profile_free(after);
	return error;
}

static int compare(const struct diff_options *options, bool as_flamegraph)
{
	struct urs_output output = {};
	struct urs_diff diff = {};
	int error = urs_output_open(options->output, 0666, &output);

	if (!error)
		error = load(options, &diff);
	if (!error) {
		urs_end_quietly_on_sigpipe();
		if (as_flamegraph)
			urs_write_diff_flamegraph(&diff, &options->formatting,
						  output.file);
		else
			urs_write_diff_table(&diff, &options->formatting,
					     options->by_total, output.file);
		error = urs_output_commit(&output);
	}
	urs_diff_free(&diff);
	urs_output_close(&output);
	return error;
}

int urs_cmd_diff(int argc, char **argv)
{
	struct diff_options options = {
		.output = "-",
		.formatting.limit = DEFAULT_ROWS,
	};
	urs_autofree char *title = NULL;
	int error;

	urs_options_parse(&diff_argp, argc, argv, &options);
	for (int side = 0; side < URS_DIFF_SIDES; side++)
		urs_input_protect(options.paths[side], options.output);
	title = urs_format("%s → %s",
			   urs_text_basename(options.paths[URS_DIFF_BEFORE]),
			   urs_text_basename(options.paths[URS_DIFF_AFTER]));
	if (!options.formatting.title)
		options.formatting.title = title;
	error = compare(&options, wants_flamegraph(&options));
	urs_filter_free(&options.input.filter);
	if (error)
		urs_print_error();
	return error ? URS_EXIT_FAILURE : 0;
}
