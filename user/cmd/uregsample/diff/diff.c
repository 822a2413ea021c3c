// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <libgen.h>
#include <signal.h>

#include "base/error.h"
#include "base/text.h"
#include "cmd/uregsample/commands.h"
#include "cmd/uregsample/diff/runs.h"
#include "format/diff/ranking.h"
#include "format/html/flamegraph.h"
#include "profile/file/output.h"

#define DEFAULT_ROWS 30
#define EXIT_OVER_LIMIT 3

static const struct diff_format {
	const char *name;
	urs_ranking_writer *write; /* NULL for the flame graph */
	const char *extensions[2];
} formats[] = {
	{ "table", urs_write_diff_table, { ".txt" } },
	{ "markdown", urs_write_diff_markdown, { ".md", ".markdown" } },
	{ "json", urs_write_diff_json, { ".json" } },
	{ "flamegraph", NULL, { ".html", ".htm" } },
};

enum {
	OPTION_RELATIVE = 0x100,
	OPTION_PER_SECOND,
	OPTION_FAIL_ABOVE,
	OPTION_SORT,
	OPTION_MIN_PERCENT,
	OPTION_TITLE,
};

struct diff_options {
	const char *paths[URS_DIFF_SIDES];
	const char *output;
	const struct diff_format *format;
	enum urs_diff_scale scale;
	struct urs_ranking_options ranking;
	struct urs_input_options input;
	struct urs_format_options formatting;
};

static const struct argp_option option_list[] = {
	{ "output", 'o', "FILE", 0,
	  "Write to FILE; .md, .json and .html choose the format" },
	{ "format", 'f', "FORMAT", 0,
	  "table (the default), markdown, json or flamegraph" },
	{ "fail-above", OPTION_FAIL_ABOVE, "PERCENT", 0,
	  "Exit with 3 if the total or a function grew by more than this share of the total, and beyond chance" },
	{ "per-second", OPTION_PER_SECOND, NULL, 0,
	  "Compare rates, for recordings of different lengths" },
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

static const struct diff_format *format_by_name(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		if (!strcmp(name, formats[i].name))
			return &formats[i];
	urs_usage_error(
		"--format: '%s' is not table, markdown, json or flamegraph",
		name);
}

static const struct diff_format *format_by_path(const char *path)
{
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		for (size_t j = 0; j < ARRAY_SIZE(formats[i].extensions); j++)
			if (formats[i].extensions[j] &&
			    urs_text_ends_with(path, formats[i].extensions[j]))
				return &formats[i];
	if (urs_text_ends_with(path, ".urs") || urs_format_by_path(path))
		urs_usage_error(
			"--output: diff writes a table (.txt, .md), JSON (.json) or a flame graph (.html), not \"%s\"",
			path);
	return &formats[0];
}

static void set_scale(struct diff_options *options, enum urs_diff_scale scale)
{
	if (options->scale != URS_DIFF_PER_RUN && options->scale != scale)
		urs_usage_error("give either --relative or --per-second");
	options->scale = scale;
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
		options->format = format_by_name(value);
		break;
	case OPTION_RELATIVE:
		set_scale(options, URS_DIFF_RELATIVE);
		break;
	case OPTION_PER_SECOND:
		set_scale(options, URS_DIFF_PER_SECOND);
		break;
	case OPTION_FAIL_ABOVE:
		options->ranking.has_limit = true;
		urs_option_check(
			"--fail-above",
			urs_parse_percent(value, &options->ranking.fail_above));
		break;
	case OPTION_SORT:
		options->ranking.by_total = !strcmp(value, "total");
		if (!options->ranking.by_total && strcmp(value, "self") != 0)
			urs_usage_error("--sort: '%s' is not self or total",
					value);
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
		if (!options->format)
			options->format = format_by_path(options->output);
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
	.doc = "Show what got slower between two profiles, or two folders of repeated runs.",
	.children =
		(const struct argp_child[]){
			{ &urs_input_argp, 0,
			  "Filters, for both profiles:", 2 },
			{} },
};

/* A pass means little if chance is larger than the limit, or is not known. */
static void explain_verdict(const struct urs_ranking *ranking)
{
	const struct urs_diff *diff = ranking->diff;

	if (!ranking->options.has_limit)
		return;
	if (ranking->fails)
		urs_note("slower by more than --fail-above %g%%",
			 ranking->options.fail_above);
	if (diff->nr_runs[URS_DIFF_BEFORE] == 1 &&
	    diff->nr_runs[URS_DIFF_AFTER] == 1)
		urs_warn(
			"one run on each side does not show how much runs vary: compare folders of repeated runs");
	else if (!ranking->fails && ranking->limit > 0 &&
		 diff->scale != URS_DIFF_RELATIVE &&
		 diff->whole.margin > ranking->limit)
		urs_warn(
			"the runs vary so much that a slowdown of up to %.0f%% would pass: record more runs",
			100 * diff->whole.margin /
				diff->whole.weight[URS_DIFF_BEFORE]);
}

/* Returns 1 if something is over the limit, else 0 or -errno. */
static int write_diff(const struct diff_options *options,
		      const struct urs_diff *diff, struct urs_output *output)
{
	struct urs_ranking ranking;
	int result;

	urs_ranking_init(&ranking, diff, &options->ranking,
			 &options->formatting);
	/* A reader that stops early must not turn a failure into a pass. */
	if (ranking.fails)
		signal(SIGPIPE, SIG_IGN);
	else
		urs_end_quietly_on_sigpipe();
	if (options->format->write)
		options->format->write(&ranking, output->file);
	else
		urs_write_diff_flamegraph(diff, &options->formatting,
					  output->file);
	result = urs_output_commit(output);
	if (!result || result == -EPIPE) {
		explain_verdict(&ranking);
		result = ranking.fails;
	}
	urs_ranking_free(&ranking);
	return result;
}

static bool fails_gate(const struct diff_options *options,
		       const struct urs_diff *diff)
{
	struct urs_ranking ranking;
	bool fails;

	urs_ranking_init(&ranking, diff, &options->ranking,
			 &options->formatting);
	fails = ranking.fails;
	urs_ranking_free(&ranking);
	return fails;
}

/*
 * A busy machine only ever adds time, so the fastest runs show a slowdown more
 * clearly. All runs show one that strikes only now and then. The gate fails if
 * either does; if neither does, it shows the one with less noise.
 */
static const struct urs_diff *choose_diff(const struct diff_options *options,
					  const struct urs_diff *all,
					  const struct urs_diff *fastest)
{
	if (!fastest->profile || fails_gate(options, all))
		return all;
	if (fails_gate(options, fastest) ||
	    fastest->whole.margin < all->whole.margin)
		return fastest;
	return all;
}

static int compare(const struct diff_options *options)
{
	struct urs_output output = {};
	struct urs_diff all = {}, fastest = {};
	int result = urs_output_open(options->output, 0666, &output);

	if (!result)
		result = urs_runs_compare(
			options->paths, &options->input, options->scale, &all,
			options->ranking.has_limit ? &fastest : NULL);
	if (!result)
		result = write_diff(
			options, choose_diff(options, &all, &fastest), &output);
	urs_diff_free(&all);
	urs_diff_free(&fastest);
	urs_output_close(&output);
	return result;
}

/* The base name, also of "folder/". */
static char *short_name(const char *path)
{
	urs_autofree char *copy = urs_strdup(path);

	return urs_strdup(basename(copy));
}

int urs_cmd_diff(int argc, char **argv)
{
	struct diff_options options = {
		.output = "-",
		.formatting.limit = DEFAULT_ROWS,
	};
	urs_autofree char *before = NULL, *after = NULL, *title = NULL;
	int result;

	urs_options_parse(&diff_argp, argc, argv, &options);
	for (int side = 0; side < URS_DIFF_SIDES; side++)
		urs_input_protect(options.paths[side], options.output);
	before = short_name(options.paths[URS_DIFF_BEFORE]);
	after = short_name(options.paths[URS_DIFF_AFTER]);
	title = urs_format("%s → %s", before, after);
	if (!options.formatting.title)
		options.formatting.title = title;
	result = compare(&options);
	urs_filter_free(&options.input.filter);
	if (result >= 0)
		return result ? EXIT_OVER_LIMIT : 0;
	urs_print_error();
	return URS_EXIT_FAILURE;
}
