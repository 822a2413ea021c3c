// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "base/text.h"
#include "format/diff/diff.h"
#include "format/model/sums.h"

/* Chance alone gives a change of this many deviations once in 370 times. */
#define NOISE_DEVIATIONS 3

struct row {
	const char *label;
	bool guessed;
	u64 self[URS_DIFF_SIDES];
	u64 total[URS_DIFF_SIDES];
};

struct table {
	const struct urs_diff *diff;
	bool by_total;
	struct urs_strings labels;
	URS_VEC(struct row) rows; /* by label, until they are sorted */
};

static struct row *row_of(struct table *table, const struct urs_frames *frames,
			  u32 frame)
{
	const char *file = urs_text_basename(urs_frame_file(frames, frame));
	const char *name = urs_frame_name(frames, frame);
	urs_autofree char *label = *file ? urs_format("%s  (%s)", name, file) :
					   urs_strdup(name);
	u32 id = urs_strings_intern(&table->labels, label);

	if (id > table->rows.count)
		*urs_vec_push(&table->rows) = (struct row){
			.label = urs_strings_get(&table->labels, id),
		};
	return &table->rows.items[id - 1];
}

static void add_side(struct table *table, enum urs_diff_side side)
{
	struct urs_call_tree *tree = urs_call_tree_new(
		table->diff->profile, &table->diff->sides[side],
		URS_NAMING_FUNCTIONS, URS_GROUP_NONE);
	struct urs_sums sums = {};

	urs_sums_of_functions(tree, &sums);
	urs_vec_for_each(sum, &sums.list) {
		struct row *row = row_of(table, &tree->frames, sum->frame);

		row->guessed |= sum->guessed;
		row->self[side] += sum->self;
		row->total[side] += sum->total;
	}
	urs_vec_free(&sums.list);
	urs_call_tree_free(tree);
}

static double growth(const u64 *weights)
{
	return (double)weights[URS_DIFF_AFTER] -
	       (double)weights[URS_DIFF_BEFORE];
}

static const u64 *shown(const struct table *table, const struct row *row)
{
	return table->by_total ? row->total : row->self;
}

static int descending(double a, double b, const struct row *row_a,
		      const struct row *row_b)
{
	return (a < b) - (a > b) ?: strcmp(row_a->label, row_b->label);
}

static int by_size(const void *a, const void *b, void *table)
{
	return descending(fabs(growth(shown(table, a))),
			  fabs(growth(shown(table, b))), a, b);
}

static int by_growth(const void *a, const void *b, void *table)
{
	return descending(growth(shown(table, a)), growth(shown(table, b)), a,
			  b);
}

/* Keeps the largest changes either way, and puts what grew most first. */
static void choose_rows(struct table *table,
			const struct urs_format_options *options)
{
	const struct urs_measure *sides = table->diff->sides;
	double smallest = options->min_percent / 100 *
			  (double)urs_max(sides[0].weight, sides[1].weight);
	struct row *rows = table->rows.items;
	size_t count = 0;

	if (!rows)
		return;
	qsort_r(rows, table->rows.count, sizeof(*rows), by_size, table);
	while (count < urs_min(table->rows.count, options->limit ?: SIZE_MAX) &&
	       growth(shown(table, &rows[count])) != 0 &&
	       fabs(growth(shown(table, &rows[count]))) >= smallest)
		count++;
	table->rows.count = count;
	qsort_r(rows, count, sizeof(*rows), by_growth, table);
}

/* A count of samples is about Poisson: its variance is the count itself. */
static bool is_noise(const struct urs_diff *diff, const u64 *weights)
{
	double variance = 0;

	/* Waits and calls are measured exactly, so they have no sampling noise. */
	if (diff->has_waits || diff->sides[0].unit == URS_UNIT_CALLS)
		return false;
	for (int side = 0; side < URS_DIFF_SIDES; side++)
		variance += (double)urs_max(weights[0], weights[1]) *
			    (double)diff->sides[side].weight /
			    (double)diff->sides[side].samples;
	return fabs(growth(weights)) < NOISE_DEVIATIONS * sqrt(variance);
}

static struct urs_amount amount(const struct urs_diff *diff, u64 weight)
{
	return urs_measure_amount(&diff->sides[URS_DIFF_AFTER], weight);
}

static struct urs_amount change(const struct urs_diff *diff, const u64 *weights)
{
	struct urs_amount size = amount(diff, (u64)fabs(growth(weights)));
	struct urs_amount text = { "0" };

	if (growth(weights) != 0)
		snprintf(text.text, sizeof(text.text), "%c%.30s",
			 growth(weights) > 0 ? '+' : '-', size.text);
	return text;
}

static struct urs_amount ratio(const u64 *weights)
{
	struct urs_amount text;

	if (!weights[URS_DIFF_BEFORE])
		return (struct urs_amount){ "new" };
	if (!weights[URS_DIFF_AFTER])
		return (struct urs_amount){ "gone" };
	snprintf(text.text, sizeof(text.text), "%+.1f%%",
		 100 * growth(weights) / (double)weights[URS_DIFF_BEFORE]);
	return text;
}

#define ROW_FORMAT "%12s %c %8s %11s %11s %13s  %s%s\n"

static void print_heading(const struct table *table, FILE *out)
{
	const struct urs_diff *diff = table->diff;
	const u64 weights[] = { diff->sides[0].weight, diff->sides[1].weight };
	u64 lost = urs_counters_lost(&diff->profile->counters);
	urs_autofree char *name = urs_text_printable(diff->sides[0].name);

	if (lost)
		fprintf(out, "%llu samples were lost, and are not counted\n",
			lost);
	if (diff->relative)
		fprintf(out, "%s: both scaled to %s\n\n", name,
			amount(diff, weights[URS_DIFF_AFTER]).text);
	else
		fprintf(out, "%s: %s before, %s after, %s (%s)\n\n", name,
			amount(diff, weights[URS_DIFF_BEFORE]).text,
			amount(diff, weights[URS_DIFF_AFTER]).text,
			change(diff, weights).text, ratio(weights).text);
	fprintf(out, ROW_FORMAT,
		table->by_total ? "Total change" : "Self change", ' ', "",
		"Before", "After",
		table->by_total ? "Self change" : "Total change", "Function",
		"");
}

static void print_rows(const struct table *table, FILE *out)
{
	const struct urs_diff *diff = table->diff;
	bool any_noise = false;

	urs_vec_for_each(row, &table->rows) {
		const u64 *weights = shown(table, row);
		bool noise = is_noise(diff, weights);

		fprintf(out, ROW_FORMAT, change(diff, weights).text,
			noise ? '~' : ' ', ratio(weights).text,
			amount(diff, weights[URS_DIFF_BEFORE]).text,
			amount(diff, weights[URS_DIFF_AFTER]).text,
			change(diff, table->by_total ? row->self : row->total)
				.text,
			row->label, row->guessed ? URS_GUESSED_MARK : "");
		any_noise |= noise;
	}
	if (!table->rows.count)
		fputs("No function changed.\n", out);
	if (any_noise)
		fputs("\n~ within the noise of sampling\n", out);
}

void urs_write_diff_table(const struct urs_diff *diff,
			  const struct urs_format_options *options,
			  bool by_total, FILE *out)
{
	struct table table = { .diff = diff, .by_total = by_total };

	urs_strings_init(&table.labels);
	add_side(&table, URS_DIFF_BEFORE);
	add_side(&table, URS_DIFF_AFTER);
	choose_rows(&table, options);
	print_heading(&table, out);
	print_rows(&table, out);
	urs_vec_free(&table.rows);
	urs_strings_free(&table.labels);
}
