// SPDX-License-Identifier: GPL-2.0
/* The ranking for people: as plain text, and as Markdown. */
#include "base/text.h"
#include "format/diff/ranking.h"
#include "format/model/frames.h"

#define TEXT_ROW "%12s %c %8s %11s %11s %13s  %s%s\n"

/* The figures of one row. */
struct cells {
	struct urs_amount change;
	struct urs_amount ratio;
	struct urs_amount before;
	struct urs_amount after;
	struct urs_amount other_change; /* of the weight that is not ranked by */
};

static struct urs_amount amount(const struct urs_diff *diff, double weight)
{
	const struct urs_measure *measure = &diff->sides[URS_DIFF_AFTER];
	struct urs_amount text;

	if (urs_measure_is_time(measure) || measure->unit == URS_UNIT_BYTES)
		return urs_measure_amount(measure, (u64)round(weight));
	/* A mean or a rate of rare events is not a whole number. */
	snprintf(text.text, sizeof(text.text), weight < 100 ? "%.3g" : "%.0f",
		 weight);
	return text;
}

static struct urs_amount growth(const struct urs_diff *diff,
				const struct urs_diff_change *change)
{
	double grown = urs_diff_growth(change);
	struct urs_amount text = { "0" };

	if (grown != 0)
		snprintf(text.text, sizeof(text.text), "%c%.30s",
			 grown > 0 ? '+' : '-', amount(diff, fabs(grown)).text);
	return text;
}

static struct urs_amount ratio(const struct urs_diff_change *change)
{
	struct urs_amount text;

	if (change->weight[URS_DIFF_BEFORE] <= 0)
		return (struct urs_amount){ "new" };
	if (change->weight[URS_DIFF_AFTER] <= 0)
		return (struct urs_amount){ "gone" };
	snprintf(text.text, sizeof(text.text), "%+.1f%%",
		 100 * urs_diff_growth(change) /
			 change->weight[URS_DIFF_BEFORE]);
	return text;
}

static struct cells cells_of(const struct urs_ranking *ranking,
			     const struct urs_ranking_row *row)
{
	const struct urs_diff *diff = ranking->diff;

	return (struct cells){
		growth(diff, row->change),
		ratio(row->change),
		amount(diff, row->change->weight[URS_DIFF_BEFORE]),
		amount(diff, row->change->weight[URS_DIFF_AFTER]),
		growth(diff, ranking->options.by_total ? &row->function->self :
							 &row->function->total),
	};
}

static const char *column_name(bool total)
{
	return total ? "Total change" : "Self change";
}

/* The change of the whole, and what the figures are. Follows the event's name. */
static void print_totals(const struct urs_diff *diff, const char *line_end,
			 FILE *out)
{
	const struct urs_diff_change *whole = &diff->whole;
	struct urs_amount after = amount(diff, whole->weight[URS_DIFF_AFTER]);
	u64 lost = urs_counters_lost(&diff->profile->counters);

	if (diff->scale == URS_DIFF_RELATIVE)
		fprintf(out, ": both scaled to %s", after.text);
	else
		fprintf(out, ": %s before, %s after, %s (%s)",
			amount(diff, whole->weight[URS_DIFF_BEFORE]).text,
			after.text, growth(diff, whole).text,
			ratio(whole).text);
	fputs(line_end, out);
	if (diff->description)
		fprintf(out, "%s%s", diff->description, line_end);
	if (diff->scale != URS_DIFF_RELATIVE && whole->margin > 0)
		fprintf(out, "chance can move the total by %s (%.1f%%)%s",
			amount(diff, whole->margin).text,
			100 * whole->margin / whole->weight[URS_DIFF_BEFORE],
			line_end);
	if (lost)
		fprintf(out, "%llu samples were lost%s", lost, line_end);
	fputc('\n', out);
}

static void print_verdict(const struct urs_ranking *ranking, FILE *out)
{
	size_t count = 0;

	urs_vec_for_each(row, &ranking->rows)
		count += row->fails;
	fputs(ranking->fails ? "Failed: " : "Passed: nothing", out);
	if (ranking->whole_fails)
		fputs(count ? "the total and " : "the total", out);
	if (count)
		fprintf(out, "%zu function%s", count, count > 1 ? "s" : "");
	fprintf(out,
		" grew beyond chance by more than %g%% of the total (%s).\n",
		ranking->options.fail_above,
		amount(ranking->diff, ranking->limit).text);
}

static char mark_of(const struct urs_ranking_row *row)
{
	if (row->fails)
		return '!';
	return urs_diff_is_chance(row->change) ? '~' : ' ';
}

static bool has_mark(const struct urs_ranking *ranking, char mark)
{
	urs_vec_for_each(row, &ranking->rows)
		if (mark_of(row) == mark)
			return true;
	return false;
}

static void print_text_row(const struct urs_ranking *ranking,
			   const struct urs_ranking_row *row, FILE *out)
{
	const char *file = urs_text_basename(row->file);
	urs_autofree char *label =
		*file ? urs_format("%s  (%s)", row->name, file) :
			urs_strdup(row->name);
	urs_autofree char *printable = urs_text_printable(label);
	struct cells cells = cells_of(ranking, row);

	fprintf(out, TEXT_ROW, cells.change.text, mark_of(row),
		cells.ratio.text, cells.before.text, cells.after.text,
		cells.other_change.text, printable,
		row->function->guessed ? URS_GUESSED_MARK : "");
}

void urs_write_diff_table(const struct urs_ranking *ranking, FILE *out)
{
	urs_autofree char *event =
		urs_text_printable(ranking->diff->sides[URS_DIFF_AFTER].name);
	bool by_total = ranking->options.by_total;

	fputs(event, out);
	print_totals(ranking->diff, "\n", out);
	fprintf(out, TEXT_ROW, column_name(by_total), ' ', "", "Before",
		"After", column_name(!by_total), "Function", "");
	urs_vec_for_each(row, &ranking->rows)
		print_text_row(ranking, row, out);
	if (!ranking->rows.count)
		fputs("No function changed.\n", out);
	if (has_mark(ranking, '~') || ranking->options.has_limit)
		fputc('\n', out);
	if (has_mark(ranking, '~'))
		fputs("~ could be chance\n", out);
	if (has_mark(ranking, '!'))
		fputs("! over the limit\n", out);
	if (ranking->options.has_limit)
		print_verdict(ranking, out);
}

/*
 * In a code span nothing is markup, a link or a mention. Its fence must be
 * longer than any run of backticks in it, and a table needs '|' escaped.
 */
static void print_code(const char *name, bool in_table, FILE *out)
{
	urs_autofree char *text = urs_text_printable(name);
	size_t longest = 0;

	if (!*text)
		return;
	for (const char *at = text; *at; at++)
		longest = urs_max(longest, strspn(at, "`"));
	for (size_t i = 0; i <= longest; i++)
		fputc('`', out);
	fputs(longest ? " " : "", out);
	for (const char *at = text; *at; at++) {
		if (in_table && *at == '|')
			fputc('\\', out);
		fputc(*at, out);
	}
	fputs(longest ? " " : "", out);
	for (size_t i = 0; i <= longest; i++)
		fputc('`', out);
}

static void print_markdown_row(const struct urs_ranking *ranking,
			       const struct urs_ranking_row *row, FILE *out)
{
	struct cells cells = cells_of(ranking, row);
	const char *verdict = "";

	if (row->fails)
		verdict = "**over the limit**";
	else if (urs_diff_is_chance(row->change))
		verdict = "could be chance";
	fputs("| ", out);
	print_code(row->name, true, out);
	fputs(row->function->guessed ? " (guessed) | " : " | ", out);
	print_code(urs_text_basename(row->file), true, out);
	fprintf(out, " | %s (%s) | %s | %s | %s | %s |\n", cells.change.text,
		cells.ratio.text, cells.before.text, cells.after.text,
		cells.other_change.text, verdict);
}

void urs_write_diff_markdown(const struct urs_ranking *ranking, FILE *out)
{
	bool by_total = ranking->options.by_total;

	if (ranking->options.has_limit) {
		fputs("### ", out);
		print_verdict(ranking, out);
		fputc('\n', out);
	}
	print_code(ranking->diff->sides[URS_DIFF_AFTER].name, false, out);
	print_totals(ranking->diff, "<br>\n", out);
	if (!ranking->rows.count) {
		fputs("No function changed.\n", out);
		return;
	}
	fprintf(out, "| Function | File | %s | Before | After | %s | |\n",
		column_name(by_total), column_name(!by_total));
	fputs("|---|---|--:|--:|--:|--:|---|\n", out);
	urs_vec_for_each(row, &ranking->rows)
		print_markdown_row(ranking, row, out);
}
