// SPDX-License-Identifier: GPL-2.0
#include "format/text/heap.h"

#include "base/text.h"

#define DEFAULT_DEPTH 12

/* A call that has allocated. */
struct leaf {
	u64 weight;
	u32 call;
};

static int compare_leaves(const void *left, const void *right)
{
	const struct leaf *a = left, *b = right;

	return urs_compare(b->weight, a->weight) ?:
						   urs_compare(a->call, b->call);
}

static void print_frame(const struct urs_printer *printer, u32 id)
{
	const struct urs_frames *frames = &printer->tree->frames;
	const struct urs_shown_frame *frame = urs_frame_get(frames, id);
	const char *file = urs_text_basename(urs_frame_file(frames, id));

	fprintf(printer->out, "%s%s", urs_frame_name(frames, id),
		frame->flags & URS_LOCATION_GUESSED ? URS_GUESSED_MARK : "");
	if (frame->source)
		fprintf(printer->out, "  %s:%u",
			urs_text_basename(
				urs_strings_get(&frames->text, frame->source)),
			frame->line);
	else if (*file && !strstr(urs_frame_name(frames, id), file))
		fprintf(printer->out, "  (%s)", file);
	fputc('\n', printer->out);
}

static void print_stack(const struct urs_printer *printer,
			const struct leaf *leaf)
{
	const struct urs_call_tree *tree = printer->tree;
	const struct urs_call *calls = tree->calls.items;
	u64 depth = printer->options->depth ?: DEFAULT_DEPTH;
	u32 call = leaf->call;

	fprintf(printer->out, "\n%6.2f%% %11s  ",
		urs_printer_percent(printer, leaf->weight),
		urs_measure_amount(&tree->measure, leaf->weight).text);
	print_frame(printer, calls[call].frame);
	while ((call = calls[call].parent) && --depth) {
		fprintf(printer->out, "%21s", "");
		print_frame(printer, calls[call].frame);
	}
	if (call)
		fprintf(printer->out, "%21s...\n", "");
}

int urs_print_heap_stacks(const struct urs_printer *printer)
{
	const struct urs_format_options *options = printer->options;
	const struct urs_call_tree *tree = printer->tree;
	u64 limit = options->limit ?: UINT64_MAX;
	URS_VEC(struct leaf) leaves = {};
	size_t shown = 0;

	for (u32 call = 1; call < tree->calls.count; call++)
		if (tree->calls.items[call].self)
			*urs_vec_push(&leaves) =
				(struct leaf){ tree->calls.items[call].self,
					       call };
	urs_vec_sort(&leaves, compare_leaves);
	fprintf(printer->out, "# share %11s  stack, innermost first\n",
		urs_printer_amount_title(printer));
	urs_vec_for_each(leaf, &leaves) {
		if (shown == limit ||
		    urs_printer_percent(printer, leaf->weight) <
			    options->min_percent)
			break;
		print_stack(printer, leaf);
		shown++;
	}
	if (shown < leaves.count)
		fprintf(printer->out, "# %zu more%s\n", leaves.count - shown,
			options->no_hints ?
				"" :
				": --limit 0 --min-percent 0 shows all");
	urs_vec_free(&leaves);
	return 0;
}
