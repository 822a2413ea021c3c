// SPDX-License-Identifier: GPL-2.0
/* The format "slices": a timeline with a row for each slice of time. */
#include <errno.h>

#include "base/clock.h"
#include "base/error.h"
#include "format/text/columns.h"
#include "format/text/printer.h"

#define SLICES_MAX 100000
#define BAR_WIDTH 20

struct slice {
	u64 weight;
	u64 off_cpu;
	/* The row with the most weight: see is_ranked(). */
	struct urs_sum busiest;
};

struct slicer {
	const struct urs_printer *printer;
	const struct urs_call_tree *tree;
	u64 length;
	size_t count;
	struct slice *slices;
	u32 *groups; /* by call */
	struct urs_table rows; /* of struct row_key */
	URS_VEC(u64) row_weights;
};

struct row_key {
	u32 slice;
	u32 group;
	u32 frame;
};

static u64 duration_of(const struct urs_profile *profile)
{
	return urs_max(profile->end_time, profile->start_time) -
	       profile->start_time;
}

static u64 count_slices(const struct urs_profile *profile, u64 length)
{
	u64 duration = duration_of(profile);

	return duration ? (duration - 1) / length + 1 : 1;
}

/* Beside time on the CPU, idle threads would always come first. */
static bool is_ranked(const struct slicer *slicer, bool is_wait)
{
	return !is_wait || !slicer->tree->measure.wall;
}

static void add_weight(struct slicer *slicer, size_t index, u32 leaf,
		       u64 weight, bool is_wait)
{
	const struct urs_call_tree *tree = slicer->tree;
	struct slice *slice = &slicer->slices[index];
	struct row_key key = {
		index,
		slicer->groups[leaf],
		urs_frame_function(&tree->frames,
				   tree->calls.items[leaf].frame),
	};
	u64 *sum;
	u32 id;

	slice->weight += weight;
	slice->off_cpu += is_wait ? weight : 0;
	if (!is_ranked(slicer, is_wait))
		return;
	id = urs_table_intern(&slicer->rows, &key);
	while (id >= slicer->row_weights.count)
		*urs_vec_push(&slicer->row_weights) = 0;
	sum = &slicer->row_weights.items[id];
	*sum += weight;
	if (*sum > slice->busiest.self)
		slice->busiest = (struct urs_sum){ .group = key.group,
						   .frame = key.frame,
						   .self = *sum };
}

/* A wait is shared out among the slices that it spans. */
static void add_sample(struct slicer *slicer,
		       const struct urs_profile_sample *sample, u32 leaf)
{
	const struct urs_profile *profile = slicer->printer->profile;
	bool is_wait = urs_profile_event(profile, sample->event)->unit ==
		       URS_UNIT_OFF_CPU_NS;
	u64 time = urs_max(sample->time, profile->start_time) -
		   profile->start_time;
	size_t index = urs_min(time / slicer->length, slicer->count - 1);
	u64 left = urs_measure_weigh(&slicer->tree->measure, sample);
	u64 room = slicer->length - time % slicer->length;

	for (; is_wait && left > room && index + 1 < slicer->count; index++) {
		add_weight(slicer, index, leaf, room, true);
		left -= room;
		room = slicer->length;
	}
	add_weight(slicer, index, leaf, left, is_wait);
}

static bool shows_dates(const struct slicer *slicer)
{
	return slicer->printer->profile->wall_offset &&
	       slicer->length >= NSEC_PER_SEC;
}

static void print_start(const struct slicer *slicer, size_t index)
{
	const struct urs_printer *printer = slicer->printer;
	const struct urs_profile *profile = printer->profile;
	u64 offset = index * slicer->length;
	time_t seconds =
		(time_t)((profile->start_time + profile->wall_offset + offset) /
			 NSEC_PER_SEC);
	char date[32];
	struct tm parts;

	fprintf(printer->out, "%11.3fs",
		(double)(printer->options->time_offset + offset) /
			NSEC_PER_SEC);
	if (!shows_dates(slicer))
		return;
	strftime(date, sizeof(date), "%FT%T", localtime_r(&seconds, &parts));
	fprintf(printer->out, "  %s", date);
}

static int bar_length(u64 weight, u64 largest)
{
	return weight ? (int)urs_max((u64)(BAR_WIDTH * (double)weight /
						   (double)largest +
					   0.5),
				     1) :
			0;
}

static void print_slice(const struct slicer *slicer, size_t index, u64 largest)
{
	const struct urs_measure *measure = &slicer->tree->measure;
	const struct urs_columns columns = { .tree = slicer->tree };
	const struct slice *slice = &slicer->slices[index];
	u64 ranked = slice->weight - (measure->wall ? slice->off_cpu : 0);
	urs_autofree char *busiest = NULL;
	FILE *out = slicer->printer->out;
	char bar[BAR_WIDTH + 1] = "";

	print_start(slicer, index);
	fprintf(out, " %11s", urs_measure_amount(measure, ranked).text);
	if (measure->wall)
		fprintf(out, " %11s",
			urs_measure_amount(measure, slice->off_cpu).text);
	if (ranked) {
		memset(bar, '#', bar_length(ranked, largest));
		busiest = urs_columns_line(&columns, &slice->busiest);
		fprintf(out, "  %-*s %6.2f%%  %s", BAR_WIDTH, bar,
			100.0 * (double)slice->busiest.self / (double)ranked,
			busiest);
	}
	fputc('\n', out);
}

static void print_table(const struct slicer *slicer)
{
	const struct urs_columns columns = { .tree = slicer->tree };
	urs_autofree char *titles = urs_columns_line(&columns, NULL);
	bool wall = slicer->tree->measure.wall;
	u64 largest = 0;

	for (size_t i = 0; i < slicer->count; i++)
		largest =
			urs_max(largest,
				slicer->slices[i].weight -
					(wall ? slicer->slices[i].off_cpu : 0));
	fprintf(slicer->printer->out,
		"#      start%s %11s%s  %*s   share  busiest %s\n",
		shows_dates(slicer) ? "  date               " : "",
		wall ? "on-cpu" : urs_printer_amount_title(slicer->printer),
		wall ? "     off-cpu" : "", BAR_WIDTH, "", titles);
	for (size_t i = 0; i < slicer->count; i++)
		print_slice(slicer, i, largest);
}

static int print_slices(const struct urs_printer *printer)
{
	const struct urs_profile *profile = printer->profile;
	const struct urs_call_tree *tree = printer->tree;
	struct slicer slicer = {
		.printer = printer,
		.tree = tree,
		.length = printer->options->slice,
		.groups = urs_alloc(tree->calls.count, sizeof(u32)),
	};

	slicer.count = count_slices(profile, slicer.length);
	slicer.slices = urs_alloc(slicer.count, sizeof(*slicer.slices));
	urs_table_init(&slicer.rows, sizeof(struct row_key));
	for (u32 id = 1; id < tree->calls.count; id++)
		slicer.groups[id] =
			urs_call_is_task(tree, id) ?
				id :
				slicer.groups[tree->calls.items[id].parent];
	for (size_t i = 0; i < profile->samples.count; i++)
		if (printer->leaves[i])
			add_sample(&slicer, &profile->samples.items[i],
				   printer->leaves[i]);
	print_table(&slicer);
	urs_table_free(&slicer.rows);
	urs_vec_free(&slicer.row_weights);
	free(slicer.slices);
	free(slicer.groups);
	return 0;
}

int urs_write_slices(const struct urs_profile *profile,
		     const struct urs_format_options *options, FILE *out)
{
	const struct urs_sort by_symbol = { { URS_SORT_SYMBOL },
					    1,
					    BIT_ULL(URS_SORT_SYMBOL) };
	struct urs_layout layout = {
		.sort = options->sort.count ? &options->sort : &by_symbol,
		.needs_leaves = true,
		.print = print_slices,
	};
	struct urs_format_options chosen = *options;
	u64 shortest = duration_of(profile) / SLICES_MAX + 1;

	if (options->slice && options->slice < shortest)
		return urs_fail(
			-E2BIG,
			"that makes more than %d slices: use --slices %llums, or less of the profile with --time",
			SLICES_MAX, shortest / NSEC_PER_MSEC + 1);
	chosen.slice = options->slice ?: urs_max(NSEC_PER_SEC, shortest);
	return urs_print_report(profile, &chosen, &layout, out);
}
