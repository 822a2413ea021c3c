// SPDX-License-Identifier: GPL-2.0
#include <errno.h>

#include "base/error.h"
#include "base/text.h"
#include "format/text/printer.h"
#include "profile/pattern.h"

#define DEFAULT_DEPTH 8

/* Adds call @id and its callers to @chains, a tree from callee to caller. */
static void add_chain(const struct urs_call_tree *tree, u32 id, u64 depth,
		      struct urs_call_tree *chains, struct urs_map *children)
{
	const struct urs_call *calls = tree->calls.items;
	u32 at = 0;

	for (u32 call = id; call && depth--; call = calls[call].parent) {
		u64 key = (u64)at << 32 | calls[call].frame;
		u32 child = urs_map_get(children, key);

		if (!child) {
			struct urs_call added = {
				.parent = at,
				.frame = calls[call].frame,
				.next_sibling =
					chains->calls.items[at].first_child,
			};

			child = chains->calls.count;
			*urs_vec_push(&chains->calls) = added;
			chains->calls.items[at].first_child = child;
			urs_map_set(children, key, child);
		}
		at = child;
		chains->calls.items[at].total += calls[id].total;
		chains->calls.items[at].self += calls[id].self;
	}
}

/* Starts at the outermost call of a recursion, so a sample counts once. */
static void print_chains(const struct urs_printer *printer, u32 function)
{
	const struct urs_call_tree *tree = printer->tree;
	struct urs_call_tree chains = { tree->frames, tree->measure };
	u64 depth = printer->options->depth ?: DEFAULT_DEPTH;
	struct urs_map children = {};
	struct urs_walk walk = {};
	bool found = false;

	*urs_vec_push(&chains.calls) = (struct urs_call){};
	while (urs_call_tree_walk(tree, &walk, !found)) {
		u32 frame = tree->calls.items[walk.call].frame;

		found = urs_frame_function(&tree->frames, frame) == function;
		if (found)
			add_chain(tree, walk.call, depth, &chains, &children);
	}
	fprintf(printer->out,
		"\n# Call chains, callers indented (--depth %llu)\n", depth);
	urs_print_tree(printer, &chains, 0);
	urs_vec_free(&chains.calls);
	urs_map_free(&children);
}

void urs_print_callers(const struct urs_printer *printer, u32 function)
{
	const struct urs_frames *frames = &printer->tree->frames;
	struct urs_sums callers = {};

	fprintf(printer->out, "\n# Callers of %s (%s)\n",
		urs_frame_name(frames, function),
		urs_text_basename(urs_frame_file(frames, function)));
	urs_sums_of_callers(printer->tree,
			    &(struct urs_sum){ .frame = function }, &callers);
	urs_print_sums(printer, &callers, "caller");
	urs_vec_free(&callers.list);
	print_chains(printer, function);
}

static int print_matching(const struct urs_printer *printer)
{
	const char *wanted = printer->options->function;
	u64 left = wanted ? printer->options->limit ?: UINT64_MAX : 1;
	struct urs_sums functions = {};

	urs_sums_of_functions(printer->tree, &functions);
	urs_vec_for_each(sum, &functions.list) {
		const char *name =
			urs_frame_name(&printer->tree->frames, sum->frame);

		if (!left || (wanted && !urs_match_symbol(wanted, name)))
			continue;
		urs_print_callers(printer, sum->frame);
		left--;
	}
	urs_vec_free(&functions.list);
	return 0;
}

static bool has_function(const struct urs_profile *profile, const char *wanted)
{
	for (u32 id = 1; id < profile->functions.count; id++) {
		urs_autofree char *name = urs_function_name(profile, id, true);
		urs_autofree char *shown = urs_text_printable(name);

		if (urs_match_symbol(wanted, shown))
			return true;
	}
	return false;
}

int urs_write_callers(const struct urs_profile *profile,
		      const struct urs_format_options *options, FILE *out)
{
	const struct urs_layout layout = { .print = print_matching };

	if (options->function && !has_function(profile, options->function))
		return urs_fail(
			-ENOENT,
			"no sampled function is named \"%s\": --format top lists them, and patterns such as \"*name*\" work",
			options->function);
	return urs_print_report(profile, options, &layout, out);
}
