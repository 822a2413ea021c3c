// SPDX-License-Identifier: GPL-2.0
#include "format/diff/ranking.h"

#include "format/model/frames.h"

/* A smaller relative difference comes from rounding. */
#define PRECISION 1e-9

static bool exceeds_limit(const struct urs_ranking *ranking,
			  const struct urs_diff_change *change)
{
	return ranking->options.has_limit && !urs_diff_is_chance(change) &&
	       urs_diff_growth(change) >
		       ranking->limit +
			       PRECISION * change->weight[URS_DIFF_AFTER];
}

static void add_row(struct urs_ranking *ranking, u32 id)
{
	const struct urs_profile *profile = ranking->diff->profile;
	const struct urs_diff_function *function =
		&ranking->diff->functions[id];
	const struct urs_diff_change *change =
		ranking->options.by_total ? &function->total : &function->self;
	u32 file = urs_profile_function(profile, id)->file;

	if (fabs(urs_diff_growth(change)) <=
	    PRECISION * change->weight[URS_DIFF_AFTER])
		return;
	*urs_vec_push(&ranking->rows) = (struct urs_ranking_row){
		.name = urs_function_name(profile, id, true),
		.file = urs_profile_text(profile,
					 urs_profile_file(profile, file)->path),
		.function = function,
		.change = change,
		.fails = exceeds_limit(ranking, change),
	};
}

static int largest_first(double left, double right,
			 const struct urs_ranking_row *a,
			 const struct urs_ranking_row *b)
{
	if (left != right)
		return left < right ? 1 : -1;
	return strcmp(a->name, b->name) ?: strcmp(a->file, b->file);
}

static int by_size(const void *left, const void *right)
{
	const struct urs_ranking_row *a = left, *b = right;

	return largest_first(fabs(urs_diff_growth(a->change)),
			     fabs(urs_diff_growth(b->change)), a, b);
}

static int by_growth(const void *left, const void *right)
{
	const struct urs_ranking_row *a = left, *b = right;

	return largest_first(urs_diff_growth(a->change),
			     urs_diff_growth(b->change), a, b);
}

/* Keeps the largest changes in either direction. */
static void choose_rows(struct urs_ranking *ranking,
			const struct urs_format_options *formatting)
{
	const double *totals = ranking->diff->whole.weight;
	double smallest =
		formatting->min_percent / 100 * fmax(totals[0], totals[1]);
	u64 limit = formatting->limit ?: UINT64_MAX;
	size_t kept = 0;

	urs_vec_sort(&ranking->rows, by_size);
	urs_vec_for_each(row, &ranking->rows) {
		if (row->fails ||
		    (kept < limit &&
		     fabs(urs_diff_growth(row->change)) >= smallest))
			ranking->rows.items[kept++] = *row;
		else
			free(row->name);
	}
	ranking->rows.count = kept;
	urs_vec_sort(&ranking->rows, by_growth);
}

void urs_ranking_init(struct urs_ranking *ranking, const struct urs_diff *diff,
		      const struct urs_ranking_options *options,
		      const struct urs_format_options *formatting)
{
	*ranking = (struct urs_ranking){
		.diff = diff,
		.options = *options,
		.limit = options->fail_above / 100 *
			 diff->whole.weight[URS_DIFF_BEFORE],
	};
	for (u32 id = 1; id < diff->profile->functions.count; id++)
		add_row(ranking, id);
	choose_rows(ranking, formatting);
	ranking->whole_fails = exceeds_limit(ranking, &diff->whole);
	ranking->fails = ranking->whole_fails;
	urs_vec_for_each(row, &ranking->rows)
		ranking->fails |= row->fails;
}

void urs_ranking_free(struct urs_ranking *ranking)
{
	urs_vec_for_each(row, &ranking->rows)
		free(row->name);
	urs_vec_free(&ranking->rows);
}
