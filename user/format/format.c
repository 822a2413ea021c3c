// SPDX-License-Identifier: GPL-2.0
#include "format/format.h"

#include <errno.h>
#include <strings.h>

#include "base/error.h"
#include "format/model/markers.h"
#include "profile/merge.h"

#define LINES_ONLY                                                            \
	(URS_MERGE_NO_ADDRESSES | URS_MERGE_NO_CPUS | URS_MERGE_NO_TASK_IDS | \
	 URS_MERGE_NO_CGROUPS)
#define FUNCTIONS_ONLY (LINES_ONLY | URS_MERGE_NO_LINES)

/* The first extension that fits wins, so ".json" comes last. */
static const struct urs_format formats[] = {
	{ "top",
	  urs_write_top,
	  { ".txt", ".top" },
	  .no_times = true,
	  .omits = FUNCTIONS_ONLY },
	{ "tree",
	  urs_write_tree,
	  { ".tree" },
	  .no_times = true,
	  .omits = FUNCTIONS_ONLY,
	  .wakers = URS_WAKERS_CLOSED,
	  .min_percent = 0.5 },
	{ "callers",
	  urs_write_callers,
	  { ".callers" },
	  .no_times = true,
	  .omits = FUNCTIONS_ONLY },
	{ "lines",
	  urs_write_lines,
	  { ".lines" },
	  .no_times = true,
	  .omits = LINES_ONLY },
	{ "slices", urs_write_slices, { ".slices" }, .omits = FUNCTIONS_ONLY },
	{ "folded",
	  urs_write_folded,
	  { ".folded", ".collapsed" },
	  .wakers = URS_WAKERS_JOINED,
	  .no_times = true,
	  .omits = FUNCTIONS_ONLY },
	{ "script",
	  urs_write_script,
	  { ".script", ".perf" },
	  .wakers = URS_WAKERS_CLOSED },
	{ "pprof",
	  urs_write_pprof,
	  { ".pb.gz", ".pprof", ".pprof.gz" },
	  .wakers = URS_WAKERS_EVENT,
	  .no_times = true,
	  .omits = URS_MERGE_NO_CPUS,
	  .binary = true },
	{ "otlp",
	  urs_write_otlp,
	  { ".otlp", ".otlp.pb" },
	  .wakers = URS_WAKERS_EVENT,
	  .no_times = true,
	  .omits = URS_MERGE_NO_CPUS,
	  .binary = true },
	{ "speedscope",
	  urs_write_speedscope,
	  { ".speedscope.json", ".speedscope" },
	  .wakers = URS_WAKERS_JOINED },
	{ "flamegraph",
	  urs_write_flamegraph,
	  { ".html", ".htm" },
	  .wakers = URS_WAKERS_CLOSED },
	{ "stats",
	  urs_write_stats,
	  { ".stats.json", ".stats" },
	  .no_times = true,
	  .omits = URS_MERGE_NO_CPUS,
	  .no_markers = true },
	{ "firefox",
	  urs_write_firefox,
	  { ".json", ".firefox" },
	  .wakers = URS_WAKERS_JOINED },
};

const struct urs_format *urs_format_at(size_t index)
{
	return index < ARRAY_SIZE(formats) ? &formats[index] : NULL;
}

int urs_format_by_name(const char *name, const struct urs_format **format)
{
	char names[256] = "";
	size_t length = 0;

	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		*format = &formats[i];
		if (!strcasecmp(name, formats[i].name))
			return 0;
		length += snprintf(names + length, sizeof(names) - length,
				   "%s%s", i ? ", " : "", formats[i].name);
	}
	*format = NULL;
	return urs_fail(-EINVAL, "unknown format \"%s\": choose one of %s",
			name, names);
}

static bool has_extension(const char *path, const char *extension)
{
	size_t length = strlen(path);

	return extension && length >= strlen(extension) &&
	       !strcasecmp(path + length - strlen(extension), extension);
}

const struct urs_format *urs_format_by_path(const char *path)
{
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		for (size_t e = 0; e < ARRAY_SIZE(formats[i].extensions); e++)
			if (has_extension(path, formats[i].extensions[e]))
				return &formats[i];
	return NULL;
}

int urs_format_write(const struct urs_format *format,
		     const struct urs_profile *profile,
		     const struct urs_format_options *options, FILE *out,
		     const char *name)
{
	const struct urs_format_options defaults = {
		.min_percent = format->min_percent
	};
	struct urs_profile *marked =
		format->no_markers ?
			NULL :
			urs_profile_with_markers(profile, format->wakers);
	int error = format->write(marked ?: profile, options ?: &defaults, out);

	urs_profile_free(marked);
	if (!error && (fflush(out) || ferror(out)))
		return urs_fail_errno("%s: cannot write", name);
	return error;
}

const char *urs_format_title(const struct urs_profile *profile,
			     const struct urs_format_options *options)
{
	if (options->title)
		return options->title;
	return profile->command ? urs_profile_text(profile, profile->command) :
				  "uregsample";
}
