// SPDX-License-Identifier: GPL-2.0
/* The formats top, lines and tree. */
#include "base/error.h"
#include "format/text/heap.h"
#include "format/text/waits.h"
#include "profile/waits/wait.h"

static void print_functions(const struct urs_printer *printer,
			    const char *heading)
{
	struct urs_sums sums = {};

	urs_sums_of_functions(printer->tree, &sums);
	urs_print_sums(printer, &sums, heading);
	urs_vec_free(&sums.list);
}

/* perf's off-CPU samples may be sums, and it does not say which are. */
static bool has_single_waits(const struct urs_profile *profile)
{
	return strcmp(urs_profile_text(profile, profile->source), "perf.data");
}

static int print_top(const struct urs_printer *printer)
{
	const struct urs_measure *measure = &printer->tree->measure;
	bool is_default = !printer->tree->sort.count;

	if (is_default && measure->unit == URS_UNIT_CALLS)
		return urs_print_calls(printer);
	if (is_default && urs_unit_is_heap(measure->unit))
		return urs_print_heap_stacks(printer);
	if (is_default && measure->unit == URS_UNIT_OFF_CPU_NS &&
	    has_single_waits(printer->profile)) {
		urs_print_waits(printer);
		return 0;
	}
	print_functions(printer, "function");
	if (is_default && measure->wall &&
	    urs_profile_has_wakers(printer->profile)) {
		fputs("\n# The waits alone\n", printer->out);
		urs_print_waits(printer);
	}
	return 0;
}

int urs_write_top(const struct urs_profile *profile,
		  const struct urs_format_options *options, FILE *out)
{
	bool is_heap = profile->events.count > 1 &&
		       urs_unit_is_heap(urs_profile_event(profile, 1)->unit);
	const struct urs_layout layout = {
		.naming = is_heap ? URS_NAMING_LINES : URS_NAMING_FUNCTIONS,
		.sort = options->sort.count ? &options->sort : NULL,
		.print = print_top,
	};

	return urs_print_report(profile, options, &layout, out);
}

static int print_lines(const struct urs_printer *printer)
{
	const struct urs_frames *frames = &printer->tree->frames;
	bool any = false;

	for (u32 id = 1; id < frames->table.count; id++)
		any |= urs_frame_get(frames, id)->source != 0;
	if (!any)
		urs_warn(
			"no source lines are known: build with -g or install debug files, then record again, all without --no-inline");
	print_functions(printer, "line and function");
	return 0;
}

int urs_write_lines(const struct urs_profile *profile,
		    const struct urs_format_options *options, FILE *out)
{
	const struct urs_layout layout = { .naming = URS_NAMING_LINES,
					   .print = print_lines };

	return urs_print_report(profile, options, &layout, out);
}

static int print_tree(const struct urs_printer *printer)
{
	urs_print_tree(printer, printer->tree, printer->options->depth);
	return 0;
}

int urs_write_tree(const struct urs_profile *profile,
		   const struct urs_format_options *options, FILE *out)
{
	const struct urs_layout layout = { .grouping = URS_GROUP_BY_COMM,
					   .print = print_tree };

	return urs_print_report(profile, options, &layout, out);
}
