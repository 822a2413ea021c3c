// SPDX-License-Identifier: GPL-2.0
#include "format/text/printer.h"

#include "base/clock.h"
#include "base/text.h"
#include "format/text/columns.h"
#include "profile/summary.h"

#define FILE_WIDTH_MAX 28
/* Deeper levels print their number, so that output stays linear in depth. */
#define INDENT_MAX 80

static void print_heading(const struct urs_printer *printer)
{
	const struct urs_profile *profile = printer->profile;
	urs_autofree char *title =
		urs_text_printable(urs_format_title(profile, printer->options));
	struct urs_summary summary = {};

	urs_summary_add(&summary, profile, 0);
	if (profile->command || printer->options->title)
		fprintf(printer->out, "# %s\n", title);
	fprintf(printer->out, "# %llu samples", summary.samples);
	if (profile->end_time > profile->start_time)
		fprintf(printer->out, " in %.2f s",
			(double)(profile->end_time - profile->start_time) /
				NSEC_PER_SEC);
	fprintf(printer->out, ", %llu lost%s", summary.lost,
		summary.lost && printer->options->filtered ?
			" before filtering" :
			"");
	if (summary.samples)
		fprintf(printer->out, ", %.2f%% complete by weight",
			urs_summary_percent_complete(&summary));
	if (urs_summary_percent_guessed(&summary) > 0)
		fprintf(printer->out, " (%.2f%% guessed)",
			urs_summary_percent_guessed(&summary));
	fputc('\n', printer->out);
}

static void print_section_heading(const struct urs_printer *printer)
{
	const struct urs_measure *measure = &printer->tree->measure;
	urs_autofree char *name = urs_text_printable(measure->name);
	const char *what = measure->count_unit;

	if (measure->wall)
		what = "on and off the CPU";
	else if (measure->unit == URS_UNIT_CPU_NS)
		what = "on the CPU";
	else if (measure->unit == URS_UNIT_OFF_CPU_NS)
		what = "off the CPU";
	else if (measure->unit == URS_UNIT_BYTES)
		what = "";
	fprintf(printer->out, "\n# %s: %s%s%s", name,
		urs_measure_amount(measure, printer->tree->calls.items[0].total)
			.text,
		*what ? " " : "", what);
	if (measure->runnable)
		fprintf(printer->out, ", %s of it runnable",
			urs_measure_amount(measure, measure->runnable).text);
	fputc('\n', printer->out);
}

static struct urs_call_tree *build_tree(const struct urs_printer *printer,
					const struct urs_layout *layout,
					const struct urs_measure *measure)
{
	if (layout->sort)
		return urs_call_tree_by_keys(printer->profile, measure,
					     layout->sort, printer->leaves);
	return urs_call_tree_with_leaves(printer->profile, measure,
					 layout->naming, layout->grouping,
					 printer->leaves);
}

int urs_print_report(const struct urs_profile *profile,
		     const struct urs_format_options *options,
		     const struct urs_layout *layout, FILE *out)
{
	struct urs_printer printer = { profile, options, NULL, out };
	struct urs_measures measures;
	int error = 0;

	if (layout->needs_leaves)
		printer.leaves =
			urs_alloc(profile->samples.count + 1, sizeof(u32));
	print_heading(&printer);
	urs_measures_find(profile, &measures);
	urs_vec_for_each(measure, &measures.list) {
		if (error || !measure->samples)
			continue;
		printer.tree = build_tree(&printer, layout, measure);
		print_section_heading(&printer);
		error = layout->print(&printer);
		urs_call_tree_free(printer.tree);
	}
	urs_vec_free(&measures.list);
	free(printer.leaves);
	return error;
}

double urs_printer_percent(const struct urs_printer *printer, u64 sum)
{
	u64 all = printer->tree->calls.items[0].total;

	return all ? 100.0 * (double)sum / (double)all : 0;
}

const char *urs_printer_amount_title(const struct urs_printer *printer)
{
	if (urs_measure_is_time(&printer->tree->measure))
		return "time";
	if (printer->tree->measure.unit == URS_UNIT_BYTES)
		return "size";
	return printer->tree->measure.count_unit;
}

static const char *file_basename(const struct urs_printer *printer, u32 frame)
{
	return urs_text_basename(urs_frame_file(&printer->tree->frames, frame));
}

/* Only frames are called by others, so task keys alone have no total. */
static bool shows_totals(const struct urs_call_tree *tree)
{
	return !tree->sort.count || tree->sort.mask & URS_SORT_FRAME_KEYS;
}

static void print_amount(const struct urs_printer *printer, u64 sum)
{
	fprintf(printer->out, " %11s",
		urs_measure_amount(&printer->tree->measure, sum).text);
}

static void print_figures(const struct urs_printer *printer,
			  const struct urs_sum *sum)
{
	const struct urs_measure *measure = &printer->tree->measure;

	fprintf(printer->out, "%6.2f%%",
		urs_printer_percent(printer, sum->self));
	if (shows_totals(printer->tree)) {
		fprintf(printer->out, " %6.2f%%",
			urs_printer_percent(printer, sum->total));
		print_amount(printer, sum->self);
	}
	print_amount(printer, sum->total);
	if (measure->wall || measure->runnable)
		print_amount(printer, sum->off_cpu - sum->runnable);
	if (measure->runnable)
		print_amount(printer, sum->runnable);
	fputs("  ", printer->out);
}

static void print_figure_titles(const struct urs_printer *printer)
{
	const struct urs_measure *measure = &printer->tree->measure;
	FILE *out = printer->out;

	if (shows_totals(printer->tree))
		fprintf(out, "#  self   total %11s %11s", "self", "total");
	else
		fprintf(out, "# share %11s", urs_printer_amount_title(printer));
	/* Without runnable time, the recording may not tell the waits apart. */
	if (measure->runnable)
		fprintf(out, " %11s %11s", "blocked", "runnable");
	else if (measure->wall)
		fprintf(out, " %11s", "off-cpu");
	fputs("  ", out);
}

static void print_function(const struct urs_printer *printer,
			   const struct urs_sum *sum, size_t file_width)
{
	const struct urs_frames *frames = &printer->tree->frames;
	const struct urs_shown_frame *frame = urs_frame_get(frames, sum->frame);
	FILE *out = printer->out;

	urs_print_padded(out, file_basename(printer, sum->frame), file_width);
	if (frame->source)
		fprintf(out, "  %s:%u",
			urs_strings_get(&frames->text, frame->source),
			frame->line);
	fprintf(out, "  %s%s\n",
		sum->frame ? urs_frame_name(frames, sum->frame) : "[root]",
		urs_sum_marks(sum));
}

static void print_function_rows(const struct urs_printer *printer,
				const struct urs_sums *rows,
				const char *heading)
{
	size_t width = strlen("file");

	urs_vec_for_each(row, &rows->list)
		width = urs_max(width, urs_text_width(file_basename(
					       printer, row->frame)));
	width = urs_min(width, FILE_WIDTH_MAX);
	fprintf(printer->out, "%-*s  %s\n", (int)width, "file", heading);
	urs_vec_for_each(row, &rows->list) {
		print_figures(printer, row);
		print_function(printer, row, width);
	}
}

static void print_columns(const struct urs_printer *printer,
			  const struct urs_columns *columns,
			  const struct urs_sum *row)
{
	urs_autofree char *line = urs_columns_line(columns, row);

	fprintf(printer->out, "%s\n", line);
}

static void print_key_rows(const struct urs_printer *printer,
			   const struct urs_sums *rows)
{
	struct urs_columns columns;

	urs_columns_init(&columns, printer->tree, rows->list.items,
			 rows->list.count);
	print_columns(printer, &columns, NULL);
	urs_vec_for_each(row, &rows->list) {
		print_figures(printer, row);
		print_columns(printer, &columns, row);
	}
}

static bool is_below_minimum(const struct urs_printer *printer, u64 total)
{
	return urs_printer_percent(printer, total) <
	       printer->options->min_percent;
}

void urs_print_more(const struct urs_printer *printer, size_t count)
{
	if (count)
		fprintf(printer->out, "# %zu more%s\n", count,
			printer->options->no_hints ?
				"" :
				": --limit 0 --min-percent 0 shows all");
}

void urs_print_sums(const struct urs_printer *printer,
		    const struct urs_sums *sums, const char *heading)
{
	u64 limit = printer->options->limit ?: UINT64_MAX;
	struct urs_sums shown = {};

	urs_vec_for_each(sum, &sums->list)
		if (shown.list.count < limit &&
		    !is_below_minimum(printer, sum->total))
			*urs_vec_push(&shown.list) = *sum;
	print_figure_titles(printer);
	if (printer->tree->sort.count)
		print_key_rows(printer, &shown);
	else
		print_function_rows(printer, &shown, heading);
	urs_print_more(printer, sums->list.count - shown.list.count);
	urs_vec_free(&shown.list);
}

static void print_call(const struct urs_printer *printer,
		       const struct urs_call_tree *tree,
		       const struct urs_walk *walk)
{
	const struct urs_call *call = &tree->calls.items[walk->call];
	u32 flags = urs_frame_get(&tree->frames, call->frame)->flags;
	urs_autofree char *file = urs_file_suffix(
		flags, urs_frame_file(&tree->frames, call->frame));
	FILE *out = printer->out;

	fprintf(out, "%6.2f%% %6.2f%% %11s  %*s",
		urs_printer_percent(printer, call->total),
		urs_printer_percent(printer, call->self),
		urs_measure_amount(&tree->measure, call->total).text,
		(int)urs_min(walk->depth - 1, INDENT_MAX), "");
	if (walk->depth - 1 > INDENT_MAX)
		fprintf(out, "(%u) ", walk->depth - 1);
	fprintf(out, "%s%s%s%s%s", urs_frame_name(&tree->frames, call->frame),
		file, flags & URS_LOCATION_KERNEL ? " [kernel]" : "",
		flags & URS_LOCATION_INLINED ? " [inlined]" : "",
		flags & URS_LOCATION_GUESSED ? URS_GUESSED_MARK : "");
	if (tree->measure.wall && call->off_cpu > call->runnable)
		fprintf(out, " [off-cpu %s]",
			urs_measure_amount(&tree->measure,
					   call->off_cpu - call->runnable)
				.text);
	if (call->runnable)
		fprintf(out, " [runnable %s]",
			urs_measure_amount(&tree->measure, call->runnable).text);
	fputc('\n', out);
}

void urs_print_tree(const struct urs_printer *printer,
		    struct urs_call_tree *tree, u64 depth)
{
	struct urs_walk walk = {};
	bool descend = true;
	u64 nr_omitted = 0;

	urs_call_tree_sort(tree, URS_ORDER_BY_TOTAL);
	fprintf(printer->out, "# total    self %11s  function\n",
		urs_printer_amount_title(printer));
	while (urs_call_tree_walk(tree, &walk, descend)) {
		bool omit = is_below_minimum(
			printer, tree->calls.items[walk.call].total);

		if (!omit)
			print_call(printer, tree, &walk);
		nr_omitted += omit;
		descend = !omit && walk.depth != depth;
	}
	if (nr_omitted)
		fprintf(printer->out,
			"# %llu branches under %g%% left out: --min-percent 0 shows all\n",
			nr_omitted, printer->options->min_percent);
}
