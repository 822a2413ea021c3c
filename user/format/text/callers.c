// SPDX-License-Identifier: GPL-2.0
#include "base/text.h"
#include "format/text/printer.h"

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

/* Returns the set of frames whose function @pattern selects. */
static struct urs_map find_frames(const struct urs_printer *printer,
				  const char *pattern)
{
	const struct urs_profile *profile = printer->profile;
	struct urs_frames *frames = &printer->tree->frames;
	urs_autofree bool *matches =
		urs_alloc(profile->functions.count, sizeof(bool));
	struct urs_map found = {};

	for (u32 id = 1; id < profile->functions.count; id++)
		matches[id] = !pattern ||
			      urs_function_matches(profile, id, pattern);
	for (u32 id = 1; id < profile->locations.count; id++)
		if (matches[urs_profile_location(profile, id)->function])
			urs_map_set(&found,
				    urs_frame_function(
					    frames,
					    urs_frame_of_location(frames, id)),
				    1);
	return found;
}

static int print_matching(const struct urs_printer *printer)
{
	const char *wanted = printer->options->function;
	u64 left = wanted ? printer->options->limit ?: UINT64_MAX : 1;
	struct urs_map frames = find_frames(printer, wanted);
	struct urs_sums functions = {};

	urs_sums_of_functions(printer->tree, &functions);
	urs_vec_for_each(sum, &functions.list) {
		if (!left || !urs_map_get(&frames, sum->frame))
			continue;
		urs_print_callers(printer, sum->frame);
		left--;
	}
	urs_vec_free(&functions.list);
	urs_map_free(&frames);
	return 0;
}

int urs_write_callers(const struct urs_profile *profile,
		      const struct urs_format_options *options, FILE *out)
{
	const struct urs_layout layout = { .print = print_matching };

	return urs_check_function(profile, options->function) ?:
		       urs_print_report(profile, options, &layout, out);
}
