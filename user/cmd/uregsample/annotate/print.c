// SPDX-License-Identifier: GPL-2.0
#include "cmd/uregsample/annotate/print.h"

#include "base/text.h"
#include "cmd/uregsample/annotate/listing.h"

#define HOTTEST_LINES 10
/* Of what print_figures() prints. */
#define FIGURES_WIDTH 29

struct annotation {
	const struct urs_printer *printer;
	struct urs_source_files *sources;
	struct urs_listing listing;
	struct urs_tally whole;
	/* Both are indexed from 1: by instruction, and by distinct line. */
	struct urs_tally *by_instruction;
	struct urs_tally *by_line;
};

struct ranked_line {
	struct urs_tally tally;
	u32 id;
};

static void tally(struct annotation *annotation,
		  const struct urs_node_weights *weights, u32 function)
{
	const struct urs_listing *listing = &annotation->listing;
	const struct urs_profile *profile = weights->profile;
	urs_autofree u32 *instructions =
		urs_alloc(profile->locations.count, sizeof(u32));
	urs_autofree u32 *lines =
		urs_alloc(profile->locations.count, sizeof(u32));

	for (u32 id = 1; id < profile->locations.count; id++) {
		const struct urs_location *location =
			urs_profile_location(profile, id);
		size_t index;

		if (location->function != function ||
		    location->flags & URS_LOCATION_INLINED)
			continue;
		index = urs_listing_find(listing, location);
		instructions[id] = index + 1;
		lines[id] = listing->lines[index];
	}
	annotation->by_instruction = urs_alloc(
		listing->instructions.list.count + 1, sizeof(struct urs_tally));
	annotation->by_line = urs_alloc(listing->distinct_lines.count,
					sizeof(struct urs_tally));
	urs_tally_rows(weights, instructions, annotation->by_instruction);
	urs_tally_rows(weights, lines, annotation->by_line);
}

static void print_figures(const struct annotation *annotation,
			  struct urs_tally sums)
{
	const struct urs_printer *printer = annotation->printer;
	double whole = (double)annotation->whole.total;

	if (!sums.total)
		fprintf(printer->out, "%*s", FIGURES_WIDTH, "");
	else
		fprintf(printer->out, "%6.2f%% %6.2f%% %11s  ",
			100 * (double)sums.self / whole,
			100 * (double)sums.total / whole,
			urs_measure_amount(&printer->tree->measure, sums.total)
				.text);
}

static void print_titles(const struct annotation *annotation, const char *what)
{
	fprintf(annotation->printer->out, "#  self   total %11s  %s\n",
		urs_printer_amount_title(annotation->printer), what);
}

static void print_line(const struct annotation *annotation, u32 id)
{
	const struct urs_listing *listing = &annotation->listing;
	const struct urs_source_line *line =
		urs_table_get(&listing->distinct_lines, id);
	const char *path = urs_strings_get(&listing->strings, line->path);
	urs_autofree char *text =
		urs_source_files_line(annotation->sources, path, line->line);
	urs_autofree char *file = urs_text_printable(urs_text_basename(path));
	urs_autofree char *inlined = urs_text_printable(
		urs_strings_get(&listing->strings, line->inlined));
	FILE *out = annotation->printer->out;

	if (id)
		fprintf(out, "%s:%u", file, line->line);
	else
		fputs("[no line]", out);
	if (line->inlined)
		fprintf(out, " [inlined %s]", inlined);
	fprintf(out, "%s%s\n", *text ? "  " : "", text);
}

static int compare_lines(const void *left, const void *right)
{
	const struct ranked_line *a = left, *b = right;

	return urs_compare(b->tally.total, a->tally.total) ?:
		       urs_compare(a->id, b->id);
}

static void print_hottest_lines(const struct annotation *annotation)
{
	URS_VEC(struct ranked_line) ranked = {};

	for (u32 id = 1; id < annotation->listing.distinct_lines.count; id++)
		if (annotation->by_line[id].total)
			*urs_vec_push(&ranked) =
				(struct ranked_line){ annotation->by_line[id],
						      id };
	if (!ranked.items)
		return;
	urs_vec_sort(&ranked, compare_lines);
	print_titles(annotation, "hottest lines");
	for (size_t i = 0; i < urs_min(ranked.count, HOTTEST_LINES); i++) {
		print_figures(annotation, ranked.items[i].tally);
		print_line(annotation, ranked.items[i].id);
	}
	fputc('\n', annotation->printer->out);
	urs_vec_free(&ranked);
}

static void print_lines_in_order(const struct annotation *annotation)
{
	const struct urs_listing *listing = &annotation->listing;

	print_titles(annotation, "sampled lines");
	for (size_t i = 0; i < listing->instructions.list.count; i++) {
		print_figures(annotation, annotation->by_instruction[i + 1]);
		print_line(annotation, listing->lines[i]);
	}
}

static void print_instructions(const struct annotation *annotation)
{
	const struct urs_listing *listing = &annotation->listing;
	FILE *out = annotation->printer->out;
	u32 line = 0;

	print_titles(annotation, "source and instructions");
	for (size_t i = 0; i < listing->instructions.list.count; i++) {
		const struct urs_instruction *instruction =
			&listing->instructions.list.items[i];
		urs_autofree char *text = urs_text_printable(instruction->text);

		if (listing->lines[i] != line) {
			line = listing->lines[i];
			fprintf(out, "%*s", FIGURES_WIDTH, "");
			print_line(annotation, line);
		}
		print_figures(annotation, annotation->by_instruction[i + 1]);
		fprintf(out, "%8llx:%s%s\n", instruction->address,
			*text ? "  " : "", text);
	}
}

static void print_heading(const struct annotation *annotation, u32 function)
{
	const struct urs_printer *printer = annotation->printer;
	const struct urs_profile *profile = printer->profile;
	const struct urs_file *file = urs_profile_file(
		profile, urs_profile_function(profile, function)->file);
	urs_autofree char *name = urs_function_name(profile, function, true);
	urs_autofree char *title = urs_format(
		"%s (%s)", name, urs_profile_text(profile, file->path));
	urs_autofree char *shown = urs_text_printable(title);

	fprintf(printer->out, "\n# %s: %.2f%% self, %.2f%% total\n", shown,
		urs_printer_percent(printer, annotation->whole.self),
		urs_printer_percent(printer, annotation->whole.total));
}

void urs_print_annotated(const struct urs_printer *printer,
			 const struct urs_node_weights *weights,
			 struct urs_source_files *sources, u32 function,
			 struct urs_tally whole)
{
	struct annotation annotation = { .printer = printer,
					 .sources = sources,
					 .whole = whole };

	urs_listing_init(&annotation.listing, printer->profile, function);
	tally(&annotation, weights, function);
	print_heading(&annotation, function);
	print_hottest_lines(&annotation);
	if (annotation.listing.has_only_lines)
		print_lines_in_order(&annotation);
	else
		print_instructions(&annotation);
	free(annotation.by_instruction);
	free(annotation.by_line);
	urs_listing_free(&annotation.listing);
}
