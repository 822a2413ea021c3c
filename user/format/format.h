/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_FORMAT_FORMAT_H
#define URS_FORMAT_FORMAT_H

#include <stdio.h>

#include "format/model/sort.h"
#include "format/model/wakers.h"

/* All zeroes gives the defaults. A format ignores what does not apply. */
struct urs_format_options {
	const char *title; /* NULL: the profile's command */
	const char *function; /* for "callers"; NULL: the hottest function */
	u64 limit; /* rows of a table; 0 for all */
	u64 depth; /* levels of a tree; 0 for the format's default */
	double min_percent; /* tables and trees omit rows with a smaller share */
	struct urs_sort sort; /* the rows of "top" and "slices" */
	u64 slice; /* slices: the length of one, in ns; 0 for a second */
	u64 time_offset; /* slices: where the first starts, as for --time */
	bool filtered; /* the profile is what a filter has left */
	bool no_hints; /* the command lacks the options that they name */
	bool offsets; /* folded: add the offset to code without a symbol */
	bool embed_source; /* flamegraph: include the source files */
};

/* Returns 0 or -errno. The caller checks @out for write errors. */
typedef int urs_format_fn(const struct urs_profile *profile,
			  const struct urs_format_options *options, FILE *out);

struct urs_format {
	const char *name;
	urs_format_fn *write;
	const char *extensions[4];
	/* What the format does not show, and a large input need not keep. */
	bool no_times;
	unsigned int omits; /* enum urs_merge_flags */
	bool no_markers; /* counts frames, so none may be added */
	enum urs_waker_style wakers;
	bool binary; /* not for a terminal */
	double min_percent; /* the default for the option of that name */
};

/* Enumerates the formats. Returns NULL past the last one. */
const struct urs_format *urs_format_at(size_t index);
/* For an unknown name, the error message lists the valid ones. */
int urs_format_by_name(const char *name, const struct urs_format **format);
/* Finds the format by the extension, such as ".pb.gz". NULL if none has it. */
const struct urs_format *urs_format_by_path(const char *path);

/* Writes and flushes. @options may be NULL; @name names @out in errors. */
int urs_format_write(const struct urs_format *format,
		     const struct urs_profile *profile,
		     const struct urs_format_options *options, FILE *out,
		     const char *name);

/* The title in @options, else the command, else the program's name. */
const char *urs_format_title(const struct urs_profile *profile,
			     const struct urs_format_options *options);

urs_format_fn urs_write_top;
urs_format_fn urs_write_tree;
urs_format_fn urs_write_callers;
urs_format_fn urs_write_lines;
urs_format_fn urs_write_slices;
urs_format_fn urs_write_folded;
urs_format_fn urs_write_script;
urs_format_fn urs_write_pprof;
urs_format_fn urs_write_otlp;
urs_format_fn urs_write_firefox;
urs_format_fn urs_write_speedscope;
urs_format_fn urs_write_flamegraph;
urs_format_fn urs_write_stats;

#endif
