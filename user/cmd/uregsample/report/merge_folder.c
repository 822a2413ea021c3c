// SPDX-License-Identifier: GPL-2.0
#include "cmd/uregsample/report/merge_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>

#include "base/error.h"
#include "base/file.h"
#include "base/thread.h"
#include "cmd/common/progress.h"
#include "profile/aggregate.h"
#include "profile/file/reader.h"

/* Each thread holds its own copy of the distinct stacks. */
#define THREADS_MAX 8
#define FILES_PER_THREAD_MIN 16

struct folder {
	const char *path;
	const struct urs_folder_files *files;
	const struct urs_input_options *options;
	bool aggregates;
	atomic_size_t nr_done;
	atomic_size_t nr_failed;
	atomic_bool stopped;
};

/* A run of files that one thread merges. The first is the caller's thread. */
struct part {
	struct folder *folder;
	size_t first;
	size_t end;
	pthread_t thread;
	bool has_thread;
	struct urs_profile *profile;
	int error;
	char *message; /* of @error */
};

/* Filters first, so that memory follows what is kept. */
static int merge_file(const char *path, const struct urs_input_options *options,
		      struct urs_profile *into)
{
	urs_autoclose int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct urs_filter filter = options->filter;
	struct urs_profile *profile;
	int error;

	if (fd < 0)
		return urs_fail_to_open(path);
	if (urs_input_aggregates_early(options))
		error = urs_profile_read_aggregated(fd, path, NULL, 0,
						    &profile);
	else
		error = urs_profile_read(fd, path, NULL, 0, &profile);
	if (error)
		return error;
	/* --time counts from the start of the merged profile, so it waits. */
	filter.from = 0;
	filter.to = 0;
	error = urs_filter_apply(&filter, profile);
	if (!error)
		error = urs_profile_merge(into, profile,
					  urs_input_merge_flags(options) |
						  options->omit);
	if (error)
		urs_set_error("%s: %s", path, urs_error_text());
	urs_profile_free(profile);
	return error;
}

static void handle_error(struct part *part, int error)
{
	if (error == -EACCES || error == -E2BIG) {
		part->error = error;
		part->message = urs_strdup(urs_error_text());
		part->folder->stopped = true;
	} else if (error && error != -ENOENT) {
		urs_warn("leaving out %s", urs_error_text());
		part->folder->nr_failed++;
	}
}

static void *merge_part(void *argument)
{
	struct part *part = argument;
	struct folder *folder = part->folder;
	struct urs_aggregator aggregator;

	urs_aggregator_init(&aggregator);
	for (size_t i = part->first; i < part->end && !folder->stopped; i++) {
		size_t nr_done = ++folder->nr_done;

		if (!part->first)
			urs_progress_show("reading %s: profile %zu of %zu",
					  folder->path, nr_done,
					  folder->files->list.count);
		handle_error(part, merge_file(folder->files->list.items[i].path,
					      folder->options, part->profile));
		if (folder->aggregates)
			urs_aggregate(&aggregator, part->profile);
	}
	urs_aggregator_free(&aggregator);
	return NULL;
}

/* Joining the parts copies their samples, so it pays only if those are sums. */
static size_t count_parts(const struct folder *folder)
{
	size_t count = folder->options->collect.threads ?: urs_thread_cpus();

	if (!folder->aggregates)
		return 1;
	count = urs_min(count,
			folder->files->list.count / FILES_PER_THREAD_MIN);
	return urs_min(count, THREADS_MAX) ?: 1;
}

/* Waits for @part, and frees it. Adds it to @into unless @error is set. */
static int join_part(struct part *part, struct urs_profile *into, int error)
{
	if (part->has_thread)
		pthread_join(part->thread, NULL);
	else
		merge_part(part);
	if (!error && part->error)
		error = urs_fail(part->error, "%s", part->message);
	if (part->profile != into) {
		error = error ?: urs_profile_merge(into, part->profile, 0);
		urs_profile_free(part->profile);
	}
	free(part->message);
	return error;
}

static int merge_parts(struct folder *folder, struct urs_profile *into)
{
	size_t count = count_parts(folder),
	       nr_files = folder->files->list.count;
	struct part parts[THREADS_MAX];
	int error = 0;

	for (size_t i = 0; i < count; i++) {
		struct part *part = &parts[i];

		*part = (struct part){
			.folder = folder,
			.first = nr_files * i / count,
			.end = nr_files * (i + 1) / count,
			.profile = i ? urs_profile_new() : into,
		};
		part->has_thread = i && !urs_thread_start(&part->thread,
							  "urs-folder",
							  merge_part, part);
	}
	for (size_t i = 0; i < count; i++)
		error = join_part(&parts[i], into, error);
	return error;
}

int urs_merge_folder(const char *path, const struct urs_folder_files *files,
		     const struct urs_input_options *options,
		     struct urs_profile **result)
{
	const struct urs_filter time_range = {
		.from = options->filter.from,
		.to = options->filter.to,
		.may_be_timestamps = options->filter.may_be_timestamps,
	};
	struct folder folder = {
		.path = path,
		.files = files,
		.options = options,
		.aggregates = options->no_times &&
			      !urs_filter_needs_times(&time_range),
	};
	struct urs_profile *profile = urs_profile_new();
	int error = merge_parts(&folder, profile);

	if (!error && folder.nr_failed && folder.nr_failed == folder.nr_done)
		error = urs_fail(-EIO, "%s: no profile could be read", path);
	if (!error)
		error = urs_filter_apply(&time_range, profile);
	if (error)
		urs_profile_free(profile);
	else
		*result = profile;
	return error;
}
