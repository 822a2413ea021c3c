// SPDX-License-Identifier: GPL-2.0
#include "cmd/uregsample/diff/runs.h"

#include <errno.h>
#include <sys/stat.h>

#include "base/error.h"
#include "cmd/common/progress.h"
#include "cmd/uregsample/report/folder.h"
#include "format/diff/builder.h"
#include "format/model/markers.h"

/* The fastest runs are a fifth of them, but at least this many on each side. */
#define FASTEST_MIN 10
#define FASTEST_SHARE 0.2

struct run {
	size_t index;
	u64 weight;
};

struct side {
	const char *path;
	struct urs_input_options options;
	struct urs_folder_files
		files; /* empty unless @path is a folder of runs */
	bool is_time_series;
	/* The first run with samples, and its index. */
	struct urs_profile *first;
	size_t first_index;
	URS_VEC(struct run) compared;
};

static size_t nr_runs(const struct side *side)
{
	return side->files.list.count ?: 1;
}

static const char *path_of_run(const struct side *side, size_t index)
{
	return side->files.list.count ? side->files.list.items[index].path :
					side->path;
}

static void add_markers(struct urs_profile **run)
{
	struct urs_profile *marked =
		urs_profile_with_markers(*run, URS_WAKERS_APART);

	if (marked) {
		urs_profile_free(*run);
		*run = marked;
	}
}

/* A bad file in a folder costs only its own run, and gives no profile. */
static int load_run(struct side *side, size_t index, bool warn,
		    struct urs_profile **run)
{
	int error =
		urs_input_load(path_of_run(side, index), &side->options, run);

	if (!error)
		add_markers(run);
	if (!error || !side->files.list.count)
		return error;
	/* The daemon deletes old files at any time. */
	if (warn && error != -ENOENT)
		urs_warn("leaving out %s", urs_error_text());
	*run = NULL;
	return 0;
}

/* In a time series, --time counts from the start of the first profile. */
static void find_time_series(struct side *side)
{
	struct urs_input_options unfiltered = { .collect =
							side->options.collect };
	const struct urs_folder_file *oldest = side->files.list.items;
	struct urs_filter *filter = &side->options.filter;
	struct urs_profile *profile;

	if (!side->files.list.count || oldest->start == UINT64_MAX ||
	    urs_input_load(oldest->path, &unfiltered, &profile))
		return;
	side->is_time_series = !profile->command;
	urs_profile_free(profile);
	if (!side->is_time_series)
		return;
	if (filter->from)
		filter->since =
			urs_max(filter->since, oldest->start + filter->from);
	if (filter->to)
		filter->until = urs_min(filter->until ?: UINT64_MAX,
					oldest->start + filter->to);
	filter->from = 0;
	filter->to = 0;
}

static int open_side(struct side *side, const char *ordinal)
{
	struct stat status;
	int error = 0;

	if (!stat(side->path, &status) && S_ISDIR(status.st_mode))
		error = urs_folder_files_list(side->path, &side->options.filter,
					      &side->files);
	find_time_series(side);
	for (size_t i = 0; !error && i < nr_runs(side); i++) {
		struct urs_profile *run = NULL;

		error = load_run(side, i, true, &run);
		if (run && run->samples.count) {
			side->first = run;
			side->first_index = i;
			return 0;
		}
		urs_profile_free(run);
	}
	return error ?:
		       urs_fail(-EINVAL,
				"%s: the %s profile has no samples to compare",
				side->path, ordinal);
}

/* Returns 1, 0 for a run that could not be read, or -errno. */
static int add_run(struct side *side, enum urs_diff_side which, bool warn,
		   struct urs_diff_builder *builder, struct run *run)
{
	struct urs_profile *loaded = NULL, *profile = side->first;
	int result = 0;

	if (run->index != side->first_index) {
		result = load_run(side, run->index, warn, &loaded);
		profile = loaded;
	}
	if (result || !profile)
		return result;
	result = urs_diff_builder_add(builder, which, profile, &run->weight);
	urs_profile_free(loaded);
	if (result)
		urs_set_error("%s: %s", path_of_run(side, run->index),
			      urs_error_text());
	return result ?: 1;
}

static int add_all(struct side *side, enum urs_diff_side which,
		   struct urs_diff_builder *builder)
{
	int result = 0;

	for (size_t i = 0; result >= 0 && i < nr_runs(side); i++) {
		struct run run = { i };

		urs_progress_show("reading %s: profile %zu of %zu", side->path,
				  i + 1, nr_runs(side));
		/* open_side() has warned of the runs before the first. */
		result = add_run(side, which, i > side->first_index, builder,
				 &run);
		if (result > 0)
			*urs_vec_push(&side->compared) = run;
	}
	urs_progress_clear();
	return result < 0 ? result : 0;
}

static int compare_weights(const void *left, const void *right)
{
	const struct run *a = left, *b = right;

	return urs_compare(a->weight, b->weight) ?:
		       urs_compare(a->index, b->index);
}

static int add_fastest(struct side *side, enum urs_diff_side which,
		       double share, struct urs_diff_builder *builder)
{
	size_t count = urs_min(llround(share * (double)side->compared.count),
			       side->compared.count);
	int result = 0;

	urs_vec_sort(&side->compared, compare_weights);
	for (size_t i = 0; result >= 0 && i < count; i++)
		result = add_run(side, which, true, builder,
				 &side->compared.items[i]);
	urs_diff_builder_leave_out(builder, which,
				   side->compared.count - count);
	return result < 0 ? result : 0;
}

/* The same share of both sides, or their means could not be compared. */
static double share_of_fastest(const struct side *sides)
{
	size_t fewer =
		urs_min(sides[0].compared.count, sides[1].compared.count);

	return fmax(FASTEST_SHARE, FASTEST_MIN / (double)fewer);
}

/* Compares all runs if @share is 1, and else that share of the fastest. */
static int build(struct side *sides, enum urs_diff_scale scale, double share,
		 struct urs_diff *diff)
{
	struct urs_diff_builder *builder = NULL;
	int error = urs_diff_builder_new(sides[URS_DIFF_BEFORE].first,
					 sides[URS_DIFF_AFTER].first, scale,
					 share >= 1, &builder);

	for (int i = 0; !error && i < URS_DIFF_SIDES; i++)
		error = share >= 1 ? add_all(&sides[i], i, builder) :
				     add_fastest(&sides[i], i, share, builder);
	if (!error)
		error = urs_diff_builder_finish(builder, diff);
	urs_diff_builder_free(builder);
	return error;
}

int urs_runs_compare(const char *const paths[URS_DIFF_SIDES],
		     const struct urs_input_options *options,
		     enum urs_diff_scale scale, struct urs_diff *diff,
		     struct urs_diff *fastest)
{
	struct side sides[] = { { paths[URS_DIFF_BEFORE], *options },
				{ paths[URS_DIFF_AFTER], *options } };
	int error = open_side(&sides[URS_DIFF_BEFORE], "first");

	if (!error)
		error = open_side(&sides[URS_DIFF_AFTER], "second");
	if (scale == URS_DIFF_PER_RUN &&
	    (sides[0].is_time_series || sides[1].is_time_series))
		scale = URS_DIFF_PER_SECOND;
	if (!error)
		error = build(sides, scale, 1, diff);
	/* This fails if the fastest runs are all empty, which is no error. */
	if (!error && fastest && scale == URS_DIFF_PER_RUN &&
	    share_of_fastest(sides) < 1)
		build(sides, scale, share_of_fastest(sides), fastest);
	for (int i = 0; i < URS_DIFF_SIDES; i++) {
		urs_profile_free(sides[i].first);
		urs_folder_files_free(&sides[i].files);
		urs_vec_free(&sides[i].compared);
	}
	return error;
}
