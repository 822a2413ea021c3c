// SPDX-License-Identifier: GPL-2.0
#include "cmd/uregsample/report/input.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "cmd/common/progress.h"
#include "profile/file/reader.h"
#include "profile/merge.h"

#define START_SIZE 16
#define STEP_MS 100

struct folder_file {
	char *path;
	u64 start; /* ns since the epoch; unfinished files come last */
};

struct folder_files {
	URS_VEC(struct folder_file) list;
	size_t nr_out_of_range;
};

static unsigned int merge_flags(const struct urs_input_options *options)
{
	return options->collect.no_inline ? URS_MERGE_NO_INLINE : 0;
}

static int compare_files(const void *left, const void *right)
{
	const struct folder_file *a = left, *b = right;

	return urs_compare(a->start, b->start) ?: strcmp(a->path, b->path);
}

/* A missing file is no error: the daemon deletes old ones at any time. */
static void add_if_in_range(const char *path, const struct urs_filter *filter,
			    struct folder_files *files)
{
	urs_autoclose int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	struct stat status;
	u64 start, end;

	if (fd < 0 ? errno == ENOENT :
		     fstat(fd, &status) || !S_ISREG(status.st_mode))
		return;
	if (fd < 0 || !urs_profile_peek_span(fd, &start, &end)) {
		start = UINT64_MAX;
	} else if (end < filter->since ||
		   (filter->until && start >= filter->until)) {
		files->nr_out_of_range++;
		return;
	}
	*urs_vec_push(&files->list) =
		(struct folder_file){ urs_strdup(path), start };
}

static int list_files(const char *path, const struct urs_filter *filter,
		      struct folder_files *files)
{
	urs_autofree char *thread_data = urs_format("%s/data.0", path);
	DIR *folder = opendir(path);
	const struct dirent *entry;

	if (!folder)
		return urs_fail_errno("%s", path);
	while ((entry = readdir(folder))) {
		urs_autofree char *file =
			urs_format("%s/%s", path, entry->d_name);

		if (entry->d_name[0] != '.' &&
		    urs_text_ends_with(entry->d_name, ".urs"))
			add_if_in_range(file, filter, files);
	}
	closedir(folder);
	if (!files->list.count && !files->nr_out_of_range)
		return urs_fail(
			-ENOENT, "%s: holds no profiles (*.urs)%s", path,
			access(thread_data, F_OK) ?
				"" :
				"; the folders of perf record --threads are not read");
	urs_vec_sort(&files->list, compare_files);
	return 0;
}

/* Filters first, so that memory follows what is kept. */
static int merge_file(const char *path, const struct urs_input_options *options,
		      struct urs_profile *into)
{
	struct urs_filter filter = options->filter;
	struct urs_profile *profile = NULL;
	int error = urs_profile_load(path, &profile);

	/* --time counts from the start of the merged profile, so it waits. */
	filter.from = 0;
	filter.to = 0;
	if (!error)
		error = urs_filter_apply(&filter, profile);
	if (!error)
		error = urs_profile_merge(into, profile, merge_flags(options));
	urs_profile_free(profile);
	return error;
}

/* Skips a bad file with a warning. Fails only if all files are bad. */
static int load_folder(const char *path,
		       const struct urs_input_options *options,
		       struct urs_profile **profile)
{
	struct folder_files files = {};
	int error = list_files(path, &options->filter, &files);
	size_t nr_done = 0, nr_failed = 0;

	*profile = urs_profile_new();
	urs_vec_for_each(file, &files.list) {
		int result;

		urs_progress_show("reading %s: profile %zu of %zu", path,
				  ++nr_done, files.list.count);
		result = merge_file(file->path, options, *profile);
		if (result && result != -ENOENT) {
			urs_warn("leaving out %s", urs_error_text());
			nr_failed++;
		}
		free(file->path);
	}
	urs_vec_free(&files.list);
	if (nr_failed && nr_failed == nr_done)
		return urs_fail(-EIO, "%s: no profile could be read", path);
	return error;
}

static int collect(struct urs_source *source, const char *name,
		   const struct urs_input_options *options,
		   struct urs_profile *profile)
{
	struct urs_collector *collector;
	int result = urs_collector_new(source, &options->collect, &collector);

	if (result)
		return result;
	while ((result = urs_collector_step(collector, profile, STEP_MS)) > 0) {
		double done = urs_collector_progress(collector);

		if (done > 0)
			urs_progress_show("reading %s: %.0f%%, %zu samples",
					  name, 100 * done,
					  profile->samples.count);
		else
			urs_progress_show("reading %s: %zu samples", name,
					  profile->samples.count);
	}
	urs_collector_free(collector);
	return result;
}

static int load_recording(int fd, const char *name, const u8 *start,
			  size_t size, const struct urs_input_options *options,
			  struct urs_profile **profile)
{
	struct urs_source *source;
	int error = urs_source_open_file(fcntl(fd, F_DUPFD_CLOEXEC, 0), name,
					 start, size, &source);

	if (error)
		return error;
	*profile = urs_profile_new();
	error = collect(source, name, options, *profile);
	urs_source_free(source);
	return error;
}

static int load_profile(int fd, const char *name, const u8 *start, size_t size,
			const struct urs_input_options *options,
			struct urs_profile **profile)
{
	struct urs_profile *whole;
	int error = urs_profile_read(fd, name, start, size, &whole);

	if (error)
		return error;
	if (!merge_flags(options)) {
		*profile = whole;
		return 0;
	}
	*profile = urs_profile_new();
	error = urs_profile_merge(*profile, whole, merge_flags(options));
	urs_profile_free(whole);
	return error;
}

static int fail_unknown_format(const char *name, const u8 *start, size_t size)
{
	static const struct {
		const char *magic;
		const char *what;
	} known[] = {
		{ "\177ELF", "an ELF file" },
		{ "\x1f\x8b", "gzip data (pprof, or a file to unpack first)" },
		{ "\x28\xb5\x2f\xfd", "zstd data (unpack it first)" },
		{ "\3757zXZ", "xz data (unpack it first)" },
		{ "PERFFILE", "perf.data of version 1" },
		{ "2ELIFREP", "big-endian perf.data" },
		{ "{", "JSON" },
		{ "<", "HTML" },
	};
	urs_autofree char *hex = urs_text_hex(start, urs_min(size, 8));
	urs_autofree char *other =
		urs_format("an unknown format (it starts with %s)", hex);
	const char *what = size ? other : "empty";

	for (size_t i = 0; i < ARRAY_SIZE(known); i++)
		if (urs_text_starts_with((const char *)start, known[i].magic))
			what = known[i].what;
	return urs_fail(-EINVAL,
			"%s: is %s, not a profile, perf.data or a raw capture",
			name, what);
}

static int load_file(int fd, const char *name,
		     const struct urs_input_options *options,
		     struct urs_profile **profile)
{
	u8 start[START_SIZE + 1] = {};
	ssize_t size = urs_read_all(fd, start, START_SIZE);

	if (size < 0) {
		errno = (int)-size;
		return urs_fail_errno("%s", name);
	}
	if (urs_profile_recognises(start, size))
		return load_profile(fd, name, start, size, options, profile);
	if (urs_source_recognises(start, size))
		return load_recording(fd, name, start, size, options, profile);
	return fail_unknown_format(name, start, size);
}

static int load_path(const char *path, const struct urs_input_options *options,
		     struct urs_profile **profile)
{
	urs_autoclose int fd = -1;
	struct stat status;

	if (!strcmp(path, "-"))
		return load_file(STDIN_FILENO, "standard input", options,
				 profile);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0 || fstat(fd, &status))
		return urs_fail_errno("%s", path);
	if (S_ISDIR(status.st_mode))
		return load_folder(path, options, profile);
	return load_file(fd, path, options, profile);
}

int urs_input_load(const char *path, const struct urs_input_options *options,
		   struct urs_profile **profile)
{
	struct urs_profile *loaded = NULL;
	int error = load_path(path, options, &loaded);

	urs_progress_clear();
	if (!error)
		error = urs_filter_apply(&options->filter, loaded);
	if (error)
		urs_profile_free(loaded);
	else
		*profile = loaded;
	return error;
}

void urs_input_protect(const char *input, const char *output)
{
	struct stat a, b;

	if (!stat(input, &a) && !stat(output, &b) && S_ISREG(a.st_mode) &&
	    a.st_dev == b.st_dev && a.st_ino == b.st_ino)
		urs_usage_error("--output: %s is the input", output);
}

static void end_quietly(int number)
{
	_exit(0);
}

void urs_end_quietly_on_sigpipe(void)
{
	signal(SIGPIPE, end_quietly);
}
