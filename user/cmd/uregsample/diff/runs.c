// SPDX-License-Identifier: GPL-2.0
#include "cmd/uregsample/diff/runs.h"

#include <errno.h>
#include <sys/stat.h>

#include "base/error.h"
#include "cmd/common/progress.h"
#include "cmd/uregsample/report/folder.h"
#include "format/diff/builder.h"
#include "format/model/markers.h"

struct side {
	const char *path;
	struct urs_input_options options;
	struct urs_folder_files
		files; /* empty unless @path is a folder of runs */
	bool is_time_series;
	/* The first run with samples, and its index. */
	struct urs_profile *first;
	size_t first_index;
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
	struct urs_profile *marked = urs_profile_with_markers(*run);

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

static int add_side(struct side *side, enum urs_diff_side which,
		    struct urs_diff_builder *builder)
{
	int error = 0;

	for (size_t i = 0; !error && i < nr_runs(side); i++) {
		struct urs_profile *loaded = NULL, *run = side->first;

		/* open_side() has warned of the runs before the first. */
		if (i != side->first_index) {
			error = load_run(side, i, i > side->first_index,
					 &loaded);
			run = loaded;
		}
		urs_progress_show("reading %s: profile %zu of %zu", side->path,
				  i + 1, nr_runs(side));
		if (run && urs_diff_builder_add(builder, which, run))
			error = urs_fail(-EINVAL, "%s: %s",
					 path_of_run(side, i),
					 urs_error_text());
		urs_profile_free(loaded);
	}
	urs_progress_clear();
	return error;
}

int urs_runs_compare(const char *const paths[URS_DIFF_SIDES],
		     const struct urs_input_options *options,
		     enum urs_diff_scale scale, struct urs_diff *diff)
{
	struct side before = { paths[URS_DIFF_BEFORE], *options };
	struct side after = { paths[URS_DIFF_AFTER], *options };
	struct urs_diff_builder *builder = NULL;
	int error = open_side(&before, "first") ?: open_side(&after, "second");

	if (scale == URS_DIFF_PER_RUN &&
	    (before.is_time_series || after.is_time_series))
		scale = URS_DIFF_PER_SECOND;
	error = error ?:
			urs_diff_builder_new(before.first, after.first, scale,
					     &builder);
	error = error ?: add_side(&before, URS_DIFF_BEFORE, builder);
	error = error ?: add_side(&after, URS_DIFF_AFTER, builder);
	error = error ?: urs_diff_builder_finish(builder, diff);
	urs_diff_builder_free(builder);
	urs_profile_free(before.first);
	urs_profile_free(after.first);
	urs_folder_files_free(&before.files);
	urs_folder_files_free(&after.files);
	return error;
}
