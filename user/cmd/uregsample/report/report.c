// SPDX-License-Identifier: GPL-2.0
#include <signal.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"
#include "cmd/uregsample/commands.h"
#include "cmd/uregsample/report/input.h"
#include "format/format.h"
#include "profile/waits/critical_path.h"
#include "profile/file/output.h"
#include "profile/file/writer.h"
#include "profile/merge.h"

#define TERMINAL_ROWS 40

enum {
	OPTION_CALLERS = 0x100,
	OPTION_CRITICAL_PATH,
	OPTION_DEPTH,
	OPTION_EMBED_SOURCE,
	OPTION_MIN_PERCENT,
	OPTION_OFFSETS,
	OPTION_SLICES,
	OPTION_STDIO,
	OPTION_TITLE,
};

struct report {
	const char *input;
	const char *output;
	const char *critical_thread; /* or NULL */
	const struct urs_format *format;
	struct urs_format_options options;
	struct urs_input_options load;
	bool has_limit;
	bool has_min_percent;
};

static const struct argp_option options[] = {
	URS_INPUT_OPTION,
	{ "output", 'o', "FILE", 0,
	  "Write there, in the format of its extension: .html, .folded, .pb.gz, .otlp, .json (firefox), .speedscope.json, .script, .txt, .urs" },
	{ "format", 'f', "NAME", 0,
	  "top (the default), tree, callers, lines, slices, folded, script, pprof, otlp, firefox, speedscope, flamegraph or stats" },
	{ "sort", 's', "KEYS", 0,
	  "A row for each combination of: " URS_SORT_KEY_NAMES },
	{ "slices", OPTION_SLICES, "TIME", 0,
	  "Show a timeline, with a row for each TIME" },
	{ "callers", OPTION_CALLERS, "FUNCTION", 0,
	  "Show who calls this function" },
	{ "function", 0, NULL, OPTION_ALIAS | OPTION_HIDDEN },
	{ "critical-path", OPTION_CRITICAL_PATH, "THREAD", 0,
	  "Charge the wall time of this tid or thread name to whoever it waited for" },
	{ "limit", 'n', "ROWS", 0,
	  "Rows of a table; 0 for all (40 on a terminal)" },
	{ "min-percent", OPTION_MIN_PERCENT, "PERCENT", 0,
	  "Leave out what has a smaller total (0.5 for tree)" },
	{ "percent-limit", 0, NULL, OPTION_ALIAS | OPTION_HIDDEN },
	{ "depth", OPTION_DEPTH, "LEVELS", 0,
	  "Levels of a tree (all; 8 for callers)" },
	{ "offsets", OPTION_OFFSETS, NULL, 0,
	  "folded: name code without a symbol [FILE+OFFSET], not [FILE]" },
	{ "embed-source", OPTION_EMBED_SOURCE, NULL, 0,
	  "flamegraph: include the source files that the profile names" },
	{ "title", OPTION_TITLE, "TEXT", 0, "Instead of the command" },
	/* Accepted and ignored: perf needs it to print text. */
	{ "stdio", OPTION_STDIO, NULL, OPTION_HIDDEN },
	{}
};

static bool is_format(const struct report *report, urs_format_fn *write)
{
	return report->format && report->format->write == write;
}

/* A positional argument is the function for "callers", or else the input. */
static void parse_positional(struct report *report, const char *word)
{
	if (is_format(report, urs_write_callers) && !report->options.function &&
	    (report->input || access(word, F_OK)))
		report->options.function = word;
	else if (!report->input)
		report->input = word;
	else
		urs_usage_error("unexpected argument \"%s\": the input is %s",
				word, report->input);
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
	struct report *report = state->input;
	struct urs_format_options *chosen = &report->options;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &report->load;
		break;
	case 'i':
		if (report->input)
			urs_usage_error(
				"--input: only one; a folder of profiles is merged");
		report->input = text;
		break;
	case 'o':
		report->output = text;
		break;
	case 'f':
		urs_option_check("--format",
				 urs_format_by_name(text, &report->format));
		break;
	case 'n':
		urs_option_check("--limit",
				 urs_parse_count(text, &chosen->limit));
		report->has_limit = true;
		break;
	case OPTION_MIN_PERCENT:
		urs_option_check("--min-percent",
				 urs_parse_percent(text, &chosen->min_percent));
		report->has_min_percent = true;
		break;
	case 's':
		urs_option_check("--sort", urs_sort_parse(text, &chosen->sort));
		break;
	case OPTION_SLICES:
		urs_option_check("--slices",
				 urs_parse_duration(text, &chosen->slice));
		if (chosen->slice < NSEC_PER_MSEC)
			urs_usage_error("--slices: \"%s\" is less than 1ms",
					text);
		break;
	case OPTION_DEPTH:
		urs_option_check("--depth",
				 urs_parse_count(text, &chosen->depth));
		break;
	case OPTION_CALLERS:
		chosen->function = text;
		break;
	case OPTION_CRITICAL_PATH:
		report->critical_thread = text;
		break;
	case OPTION_OFFSETS:
		chosen->offsets = true;
		break;
	case OPTION_EMBED_SOURCE:
		chosen->embed_source = true;
		break;
	case OPTION_TITLE:
		chosen->title = text;
		break;
	case OPTION_STDIO:
		break;
	case ARGP_KEY_ARG:
		parse_positional(report, text);
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

static const struct argp report_argp = {
	.options = options,
	.parser = parse_option,
	.args_doc = "[FILE]",
	.doc = "Show a profile, or convert it for another tool.",
	.children = urs_input_argps,
};

static const struct argp_option script_options[] = {
	URS_INPUT_OPTION, { "output", 'o', "FILE", 0, "Write there" }, {}
};

static const struct argp script_argp = {
	.options = script_options,
	.parser = parse_option,
	.args_doc = "[FILE]",
	.doc = "Print every sample with its stack, as perf script does.",
	.children = urs_input_argps,
};

static const char *implied_format(const struct urs_format_options *chosen)
{
	if (chosen->function)
		return "callers";
	return chosen->slice ? "slices" : "top";
}

/* The format stays NULL if the output is a profile. */
static void choose_format(struct report *report)
{
	const char *name = urs_text_basename(report->output);
	bool named = report->format;

	if (!report->format && urs_text_ends_with(name, ".urs"))
		return;
	report->format = report->format ?: urs_format_by_path(name);
	if (!report->format && strchr(name, '.'))
		urs_usage_error(
			"--output: no format has the extension of \"%s\": name one with --format",
			name);
	if (!report->format || (!named && urs_text_ends_with(name, ".txt")))
		urs_format_by_name(implied_format(&report->options),
				   &report->format);
}

static void check_options_fit_format(const struct report *report)
{
	const struct urs_format_options *chosen = &report->options;
	bool slices = is_format(report, urs_write_slices);

	if (chosen->function && !is_format(report, urs_write_callers))
		urs_usage_error("--callers goes only with --format callers");
	if (chosen->slice && !slices)
		urs_usage_error("--slices goes only with --format slices");
	if (chosen->sort.count && !slices && !is_format(report, urs_write_top))
		urs_usage_error("--sort goes only with --format top or slices");
	if (chosen->embed_source && !is_format(report, urs_write_flamegraph))
		urs_usage_error(
			"--embed-source is for a flame graph: add -o FILE.html");
	if (report->has_limit && is_format(report, urs_write_tree))
		urs_usage_error(
			"--limit is for tables: cut a tree with --depth or --min-percent");
}

/* Returns the function that the filters name, if they name just one. */
static const char *filtered_function(const struct urs_filter *filter)
{
	const struct urs_patterns *symbols =
		&filter->include[URS_FILTER_SYMBOL].patterns;

	if (!symbols->list.count)
		symbols = &filter->include[URS_FILTER_STACK_SYMBOL].patterns;
	return symbols->list.count == 1 ? symbols->list.items[0] : NULL;
}

static void complete_options(struct report *report)
{
	struct urs_format_options *chosen = &report->options;
	bool on_terminal;

	report->input = report->input ?: URS_DEFAULT_INPUT;
	report->output = report->output ?: "-";
	on_terminal = !strcmp(report->output, "-") && isatty(STDOUT_FILENO);
	choose_format(report);
	urs_input_protect(report->input, report->output);
	if (on_terminal && report->format->binary)
		urs_usage_error("--format %s is binary: use -o FILE or a pipe",
				report->format->name);
	check_options_fit_format(report);
	chosen->filtered = urs_filter_is_set(&report->load.filter);
	chosen->function = chosen->function ?:
				   filtered_function(&report->load.filter);
	if (!report->has_limit && on_terminal)
		chosen->limit = TERMINAL_ROWS;
	if (!report->format)
		return;
	if (!report->has_min_percent)
		chosen->min_percent = report->format->min_percent;
	report->load.no_times = report->format->no_times;
	report->load.omit = chosen->sort.count ? urs_sort_omits(&chosen->sort) :
						 report->format->omits;
}

/* Writes a copy, which drops the names that only filtered samples used. */
static int write_profile(const struct urs_profile *profile,
			 const struct urs_output *output)
{
	struct urs_profile *copy = urs_profile_new();
	struct urs_writer *writer = NULL;
	int error = urs_profile_merge(copy, profile, 0);

	if (!error)
		error = urs_writer_new(fileno(output->file), output->name,
				       &writer);
	if (!error)
		error = urs_writer_finish(writer, copy);
	urs_writer_free(writer);
	urs_profile_free(copy);
	return error;
}

/* How far --time has moved the start of @profile, unless it gave timestamps. */
static u64 time_offset(const struct urs_filter *filter,
		       const struct urs_profile *profile)
{
	if (filter->may_be_timestamps &&
	    profile->start_time <= urs_max(filter->from, filter->to))
		return 0;
	return filter->from;
}

/* The path leads through other threads, so only times are filtered before. */
static int load_critical_path(const struct report *report,
			      struct urs_profile **profile)
{
	struct urs_filter rest = report->load.filter;
	const struct urs_input_options whole = {
		.filter = { .from = rest.from,
			    .to = rest.to,
			    .may_be_timestamps = rest.may_be_timestamps,
			    .since = rest.since,
			    .until = rest.until },
		.collect = report->load.collect,
	};
	int error = urs_input_load(report->input, &whole, profile);

	if (error)
		return error;
	rest.from = 0;
	rest.to = 0;
	rest.since = 0;
	rest.until = 0;
	error = urs_profile_keep_critical_path(*profile,
					       report->critical_thread);
	error = error ?: urs_filter_apply(&rest, *profile);
	if (error)
		urs_profile_free(*profile);
	return error;
}

static int run(struct report *report, struct urs_output *output)
{
	struct urs_profile *profile;
	int error =
		report->critical_thread ?
			load_critical_path(report, &profile) :
			urs_input_load(report->input, &report->load, &profile);

	if (error)
		return error;
	if (!profile->samples.count)
		urs_warn("%s: no samples%s", report->input,
			 report->options.filtered ? " pass the filters" : "");
	report->options.time_offset =
		time_offset(&report->load.filter, profile);
	urs_end_quietly_on_sigpipe();
	if (report->format)
		error = urs_format_write(report->format, profile,
					 &report->options, output->file,
					 output->name);
	else
		error = write_profile(profile, output);
	urs_profile_free(profile);
	return error ?: urs_output_commit(output);
}

/* @format is the default format, or NULL to go by the options. */
static int report_main(const struct argp *argp, const char *format, int argc,
		       char **argv)
{
	struct report report = {};
	struct urs_output output;
	int error;

	if (format)
		urs_format_by_name(format, &report.format);
	urs_options_parse(argp, argc, argv, &report);
	complete_options(&report);
	signal(SIGXFSZ, SIG_IGN);
	error = urs_output_open(
		report.output,
		report.format ? URS_REPORT_MODE : URS_PROFILE_MODE, &output);
	if (!error)
		error = run(&report, &output);
	urs_output_close(&output);
	urs_filter_free(&report.load.filter);
	if (!error)
		return 0;
	urs_print_error();
	return URS_EXIT_FAILURE;
}

int urs_cmd_report(int argc, char **argv)
{
	return report_main(&report_argp, NULL, argc, argv);
}

int urs_cmd_script(int argc, char **argv)
{
	return report_main(&script_argp, "script", argc, argv);
}
