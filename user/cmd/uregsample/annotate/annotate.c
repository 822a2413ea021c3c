// SPDX-License-Identifier: GPL-2.0
#include "base/error.h"
#include "cmd/uregsample/annotate/print.h"
#include "cmd/uregsample/commands.h"
#include "cmd/uregsample/report/input.h"
#include "profile/merge.h"

#define DEFAULT_FUNCTIONS 5

enum {
	OPTION_STDIO = 0x100
};

struct annotate {
	const char *input;
	struct urs_format_options options;
	struct urs_input_options load;
};

struct ranked_function {
	struct urs_tally tally;
	u32 id;
};

struct ranked_functions {
	URS_VEC(struct ranked_function) list;
};

/*
 * Returns, by function, whether its code is to be shown. An inlined function's
 * code lies in the functions that it was inlined into.
 */
static bool *find_code(const struct urs_profile *profile, const char *pattern)
{
	bool *shown = urs_alloc(profile->functions.count, sizeof(bool));
	urs_autofree bool *matches =
		urs_alloc(profile->functions.count, sizeof(bool));
	urs_autofree u32 *holders =
		urs_alloc(profile->nodes.count, sizeof(u32));

	for (u32 id = 1; id < profile->functions.count; id++)
		matches[id] = !pattern ||
			      urs_function_matches(profile, id, pattern);
	for (u32 id = 1; id < profile->nodes.count; id++) {
		const struct urs_node *node = urs_profile_node(profile, id);
		const struct urs_location *location =
			urs_profile_location(profile, node->location);

		holders[id] = location->flags & URS_LOCATION_INLINED ?
				      holders[node->parent] :
				      location->function;
		shown[holders[id]] |= matches[location->function];
	}
	return shown;
}

static int compare_functions(const void *left, const void *right)
{
	const struct ranked_function *a = left, *b = right;

	return urs_compare(b->tally.self, a->tally.self)	   ?:
		       urs_compare(b->tally.total, a->tally.total) ?:
		       urs_compare(a->id, b->id);
}

static void rank_functions(const struct urs_node_weights *weights,
			   const char *pattern, struct ranked_functions *ranked)
{
	const struct urs_profile *profile = weights->profile;
	urs_autofree bool *shown = find_code(profile, pattern);
	urs_autofree u32 *rows =
		urs_alloc(profile->locations.count, sizeof(u32));
	urs_autofree struct urs_tally *tallies =
		urs_alloc(profile->functions.count, sizeof(*tallies));

	for (u32 id = 1; id < profile->locations.count; id++) {
		const struct urs_location *location =
			urs_profile_location(profile, id);

		if (shown[location->function] &&
		    !(location->flags & URS_LOCATION_INLINED))
			rows[id] = location->function;
	}
	urs_tally_rows(weights, rows, tallies);
	for (u32 id = 1; id < profile->functions.count; id++)
		if (tallies[id].total)
			*urs_vec_push(&ranked->list) =
				(struct ranked_function){ tallies[id], id };
	urs_vec_sort(&ranked->list, compare_functions);
}

static int print_section(const struct urs_printer *printer)
{
	const struct urs_profile *profile = printer->profile;
	u64 limit = printer->options->limit ?: UINT64_MAX;
	struct ranked_functions ranked = {};
	struct urs_source_files sources;
	struct urs_node_weights weights;

	urs_source_files_init(&sources,
			      profile->wall_offset ?
				      profile->end_time + profile->wall_offset :
				      0);
	urs_node_weights_init(&weights, profile, &printer->tree->measure);
	rank_functions(&weights, printer->options->function, &ranked);
	for (size_t i = 0; i < urs_min(ranked.list.count, limit); i++)
		urs_print_annotated(printer, &weights, &sources,
				    ranked.list.items[i].id,
				    ranked.list.items[i].tally);
	if (!ranked.list.count)
		fputs("# No samples in that function\n", printer->out);
	else if (ranked.list.count > limit)
		fprintf(printer->out, "\n# %llu more: --limit 0 shows all\n",
			ranked.list.count - limit);
	urs_vec_free(&ranked.list);
	urs_node_weights_free(&weights);
	urs_source_files_free(&sources);
	return 0;
}

static int write_annotations(const struct urs_profile *profile,
			     const struct urs_format_options *options,
			     FILE *out)
{
	const struct urs_layout layout = { .print = print_section };

	return urs_check_function(profile, options->function) ?:
		       urs_print_report(profile, options, &layout, out);
}

static const struct argp_option option_list[] = {
	URS_INPUT_OPTION,
	{ "limit", 'n', "FUNCTIONS", 0,
	  "Show at most this many, the hottest first; 0 for all (default 5)" },
	/* Accepted and ignored: perf needs it to print text. */
	{ "stdio", OPTION_STDIO, NULL, OPTION_HIDDEN },
	{}
};

static error_t parse_option(int key, char *text, struct argp_state *state)
{
	struct annotate *annotate = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &annotate->load;
		break;
	case 'i':
		if (annotate->input)
			urs_usage_error(
				"--input: only one; a folder of profiles is merged");
		annotate->input = text;
		break;
	case 'n':
		urs_option_check("--limit",
				 urs_parse_count(text,
						 &annotate->options.limit));
		break;
	case OPTION_STDIO:
		break;
	case ARGP_KEY_ARG:
		if (annotate->options.function)
			urs_usage_error(
				"unexpected argument \"%s\": name the input with -i",
				text);
		annotate->options.function = text;
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

static const struct argp annotate_argp = {
	.options = option_list,
	.parser = parse_option,
	.args_doc = "[FUNCTION]",
	.doc = "Show the source lines and instructions of a function, or of the hottest ones, with their samples.",
	.children = urs_input_argps,
};

int urs_cmd_annotate(int argc, char **argv)
{
	const struct urs_format format = { .write = write_annotations,
					   .no_markers = true };
	struct annotate annotate = {
		.options.limit = DEFAULT_FUNCTIONS,
		.load.no_times = true,
		.load.omit = URS_MERGE_NO_CPUS | URS_MERGE_NO_TASK_IDS |
			     URS_MERGE_NO_CGROUPS,
	};
	struct urs_profile *profile = NULL;
	int error;

	urs_options_parse(&annotate_argp, argc, argv, &annotate);
	annotate.options.filtered = urs_filter_is_set(&annotate.load.filter);
	error = urs_input_load(annotate.input ?: URS_DEFAULT_INPUT,
			       &annotate.load, &profile);
	urs_end_quietly_on_sigpipe();
	if (!error)
		error = urs_format_write(&format, profile, &annotate.options,
					 stdout, "standard output");
	urs_profile_free(profile);
	urs_filter_free(&annotate.load.filter);
	if (!error)
		return 0;
	urs_print_error();
	return URS_EXIT_FAILURE;
}
