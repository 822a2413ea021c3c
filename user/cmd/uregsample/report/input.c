// SPDX-License-Identifier: GPL-2.0
#include "cmd/uregsample/report/input.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "cmd/common/progress.h"
#include "cmd/uregsample/report/merge_folder.h"
#include "profile/aggregate.h"
#include "profile/file/reader.h"
#include "profile/waits/gil.h"
#include "profile/merge.h"
#include "runtimes/advice.h"

#define START_SIZE 16
#define STEP_MS 100
/* Below this, adding up the samples of a recording would only cost time. */
#define RECORDING_SAMPLES_KEPT 1000000

static int collect(struct urs_source *source, const char *name,
		   const struct urs_input_options *options,
		   struct urs_profile *profile)
{
	struct urs_aggregator aggregator;
	struct urs_collector *collector;
	int result = urs_collector_new(source, &options->collect, &collector);
	size_t nr_samples = 0, nr_kept = 0;

	if (result)
		return result;
	urs_aggregator_init(&aggregator);
	while ((result = urs_collector_step(collector, profile, STEP_MS)) > 0) {
		double done = urs_collector_progress(collector);

		nr_samples += profile->samples.count - nr_kept;
		if (urs_input_aggregates_early(options) &&
		    nr_samples > RECORDING_SAMPLES_KEPT)
			urs_aggregate(&aggregator, profile);
		nr_kept = profile->samples.count;
		if (done > 0)
			urs_progress_show("reading %s: %.0f%%, %zu samples",
					  name, 100 * done, nr_samples);
		else
			urs_progress_show("reading %s: %zu samples", name,
					  nr_samples);
	}
	urs_aggregator_free(&aggregator);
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
	int error;

	if (urs_input_aggregates_early(options))
		error = urs_profile_read_aggregated(fd, name, start, size,
						    &whole);
	else
		error = urs_profile_read(fd, name, start, size, &whole);
	if (error)
		return error;
	if (!urs_input_merge_flags(options)) {
		*profile = whole;
		return 0;
	}
	*profile = urs_profile_new();
	error = urs_profile_merge(*profile, whole,
				  urs_input_merge_flags(options));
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

static int load_by_content(int fd, const char *name,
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

static int load_file(int fd, const char *name,
		     const struct urs_input_options *options,
		     struct urs_profile **profile)
{
	int error = load_by_content(fd, name, options, profile);

	if (error)
		return error;
	urs_profile_blame_gil_holders(*profile);
	return urs_filter_apply(&options->filter, *profile);
}

/* The folder of "perf record --threads" is read through its file "data". */
static int load_perf_folder(const char *path,
			    const struct urs_input_options *options,
			    struct urs_profile **profile)
{
	urs_autofree char *data = urs_format("%s/data", path);
	urs_autoclose int fd = open(data, O_RDONLY | O_CLOEXEC);

	if (fd < 0 && errno == ENOENT)
		return urs_fail(-ENOENT, "%s: holds no profiles (*.urs)", path);
	if (fd < 0)
		return urs_fail_to_open(data);
	return load_file(fd, data, options, profile);
}

static int load_folder(const char *path,
		       const struct urs_input_options *options,
		       struct urs_profile **profile)
{
	struct urs_folder_files files;
	int error = urs_folder_files_list(path, &options->filter, &files);

	if (error)
		return error;
	if (!files.list.count && !files.nr_out_of_range)
		return load_perf_folder(path, options, profile);
	error = urs_merge_folder(path, &files, options, profile);
	urs_folder_files_free(&files);
	return error;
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
		return urs_fail_to_open(path);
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
	urs_advice_print("");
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
