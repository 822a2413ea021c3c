// SPDX-License-Identifier: GPL-2.0
#include "format/html/data.h"

#include "base/clock.h"
#include "base/json.h"
#include "base/text.h"
#include "format/html/columns.h"
#include "format/html/sources.h"

/* The parts of a measure, as PART in page/model/profile.js. */
enum part {
	PART_MAIN, /* running, counted events, or the second side of a diff */
	PART_RUNNABLE,
	PART_BLOCKED,
	PART_BEFORE,
	PARTS
};

static bool is_wait(const struct urs_profile *profile,
		    const struct urs_profile_sample *sample)
{
	return urs_profile_event(profile, sample->event)->unit ==
	       URS_UNIT_OFF_CPU_NS;
}

static enum part part_of(const struct urs_html_data *data,
			 const struct urs_profile_sample *sample)
{
	if (data->diff)
		return data->diff->sides[URS_DIFF_BEFORE]
				       .has_event[sample->event] ?
			       PART_BEFORE :
			       PART_MAIN;
	if (!is_wait(data->profile, sample))
		return PART_MAIN;
	return sample->flags & URS_SAMPLE_RUNNABLE ? PART_RUNNABLE :
						     PART_BLOCKED;
}

/* A series is one part of one measure. */
static u32 series_of(const struct urs_html_data *data,
		     const struct urs_profile_sample *sample)
{
	u32 index = 0;

	while (index + 1 < data->measures.list.count &&
	       !data->measures.list.items[index].has_event[sample->event])
		index++;
	return index * PARTS + part_of(data, sample);
}

static void add_sample(struct urs_html_data *data,
		       const struct urs_profile_sample *sample)
{
	u32 series = series_of(data, sample);
	struct urs_html_row row = {
		.weight = urs_measure_weigh(
			&data->measures.list.items[series / PARTS], sample),
		.samples = !(sample->flags & URS_SAMPLE_LOST),
		.stack = urs_html_stacks_add(&data->stacks, sample, series),
	};

	if (data->diff) {
		row.samples = sample->count ?: 1;
	} else {
		row.thread = sample->thread;
		row.start = sample->time - data->origin;
		/* At a lowered rate, one wait has the weight of several. */
		if (is_wait(data->profile, sample))
			row.length = sample->weight / (sample->count ?: 1);
	}
	data->rows.duration = urs_max(data->rows.duration,
				      row.start + urs_max(row.length, 1));
	*urs_vec_push(&data->rows.list) = row;
}

void urs_html_data_init(struct urs_html_data *data,
			const struct urs_profile *profile,
			const struct urs_diff *diff)
{
	*data = (struct urs_html_data){
		.profile = profile,
		.diff = diff,
		.origin = profile->start_time,
	};
	if (diff)
		*urs_vec_push(&data->measures.list) =
			diff->sides[URS_DIFF_AFTER];
	else
		urs_measures_find(profile, &data->measures);
	urs_html_stacks_init(&data->stacks, profile, !diff);

	urs_vec_for_each(sample, &profile->samples)
		data->origin = urs_min(data->origin, sample->time);
	if (!diff && profile->end_time > data->origin)
		data->rows.duration = profile->end_time - data->origin;
	urs_vec_for_each(sample, &profile->samples)
		add_sample(data, sample);
	urs_html_rows_finish(&data->rows);
}

void urs_html_data_free(struct urs_html_data *data)
{
	urs_vec_free(&data->measures.list);
	urs_html_stacks_free(&data->stacks);
	urs_vec_free(&data->rows.list);
}

static void write_printable(struct urs_json *json, const char *key,
			    const char *text)
{
	urs_autofree char *printable = urs_text_printable(text);

	urs_json_string(json, key, printable);
}

static void write_recording(const struct urs_html_data *data,
			    struct urs_json *json)
{
	const struct urs_profile *profile = data->profile;

	urs_json_u64(json, "lost", urs_counters_lost(&profile->counters));
	urs_json_u64(json, "duration", data->rows.duration);
	urs_json_u64(json, "slice", data->diff ? 0 : data->rows.slice);
	urs_json_u64(json, "date",
		     profile->wall_offset ?
			     (data->origin + profile->wall_offset) /
				     NSEC_PER_MSEC :
			     0);
}

static bool is_scaled(const struct urs_profile *profile,
		      const struct urs_measure *measure)
{
	urs_vec_for_each(sample, &profile->samples)
		if (sample->flags & URS_SAMPLE_SCALED &&
		    measure->has_event[sample->event])
			return true;
	return false;
}

static void write_measures(const struct urs_html_data *data,
			   struct urs_json *json)
{
	urs_json_open_array(json, "measures");
	urs_vec_for_each(measure, &data->measures.list) {
		const char *unit = measure->name;

		if (urs_measure_is_time(measure))
			unit = "ns";
		else if (measure->unit == URS_UNIT_CALLS)
			unit = "calls";
		else if (urs_unit_is_heap(measure->unit))
			unit = measure->count_unit;
		urs_json_open_object(json, NULL);
		write_printable(json, "name", measure->name);
		write_printable(json, "unit", unit);
		urs_json_bool(json, "scaled",
			      is_scaled(data->profile, measure));
		urs_json_close_object(json);
	}
	urs_json_close_array(json);
}

/* Only threads with samples, so that what a filter left out is not shared. */
static void write_threads(struct urs_html_data *data, struct urs_json *json)
{
	const struct urs_html_row *rows = data->rows.list.items;
	size_t count = data->rows.list.count;

	urs_json_open_array(json, "threads");
	for (size_t first = 0, end = 0; first < count; first = end) {
		u32 id = rows[first].thread;
		const struct urs_thread *thread =
			urs_profile_thread(data->profile, id);

		while (end < count && rows[end].thread == id)
			end++;
		urs_json_open_object(json, NULL);
		urs_json_u64(json, "pid", thread->pid);
		urs_json_u64(json, "tid", thread->tid);
		urs_json_u64(json, "comm",
			     urs_frame_of_thread(&data->stacks.frames, id,
						 false));
		urs_json_u64(json, "rows", end - first);
		urs_json_close_object(json);
	}
	urs_json_close_array(json);
}

static void write_frames(const struct urs_html_stacks *stacks,
			 struct urs_json *json)
{
	const struct urs_frames *frames = &stacks->frames;

	urs_json_open_array(json, "frames");
	for (u32 id = 0; id < frames->table.count; id++) {
		const struct urs_shown_frame *frame = urs_frame_get(frames, id);

		urs_json_open_array(json, NULL);
		urs_json_u64(json, NULL, frame->name);
		urs_json_u64(json, NULL, frame->file);
		urs_json_u64(json, NULL, frame->flags);
		urs_json_u64(json, NULL, urs_frame_function(frames, id));
		urs_json_u64(json, NULL,
			     urs_map_get(&stacks->hint_of_frame, id));
		urs_json_close_array(json);
	}
	urs_json_close_array(json);

	urs_json_open_array(json, "strings");
	urs_vec_for_each(text, &frames->text.all)
		write_printable(json, NULL, *text);
	urs_json_close_array(json);
}

static void write_margin(struct urs_json *json, u32 frame, double self,
			 double total)
{
	urs_json_open_array(json, NULL);
	urs_json_u64(json, NULL, frame);
	urs_json_double(json, NULL, self);
	urs_json_double(json, NULL, total);
	urs_json_close_array(json);
}

static void write_diff(const struct urs_html_data *data, struct urs_json *json)
{
	const struct urs_html_stacks *stacks = &data->stacks;
	const struct urs_html_site *sites = stacks->sites.records;
	const struct urs_diff *diff = data->diff;

	urs_json_open_object(json, "diff");
	urs_json_string(json, "description", diff->description ?: "");
	urs_json_open_array(json, "margins");
	write_margin(json, 0, diff->whole.margin, diff->whole.margin);
	for (u32 id = 1; id < data->profile->locations.count; id++) {
		const struct urs_diff_function *function =
			&diff->functions[urs_profile_location(data->profile, id)
						 ->function];
		u32 frame = sites[stacks->site_of_location[id]].frame;

		if (frame)
			write_margin(json,
				     urs_frame_function(&stacks->frames, frame),
				     function->self.margin,
				     function->total.margin);
	}
	urs_json_close_array(json);
	urs_json_close_object(json);
}

void urs_html_data_write_json(struct urs_html_data *data,
			      const struct urs_format_options *options,
			      FILE *out)
{
	struct urs_json *json = urs_json_new(out, URS_JSON_IN_HTML);

	urs_json_open_object(json, NULL);
	write_printable(json, "title",
			urs_format_title(data->profile, options));
	write_recording(data, json);
	write_measures(data, json);
	/* Threads come first, because their names may add frames. */
	write_threads(data, json);
	write_frames(&data->stacks, json);
	if (data->diff)
		write_diff(data, json);
	if (options->embed_source) {
		urs_json_open_array(json, "sources");
		urs_html_write_sources(&data->stacks, &data->rows, json);
		urs_json_close_array(json);
	}
	urs_json_close_object(json);
	urs_json_end_line(json);
	urs_json_free(json);
}

/* Differences are small numbers, and so take fewer bytes. */
static u64 time_since_last(const struct urs_html_row *rows, size_t index)
{
	if (!index || rows[index - 1].thread != rows[index].thread)
		return rows[index].start;
	return rows[index].start - rows[index - 1].start;
}

void urs_html_data_write_columns(const struct urs_html_data *data, FILE *out)
{
	const struct urs_html_site *sites = data->stacks.sites.records;
	const struct urs_html_stack *stacks = data->stacks.list.records;
	const struct urs_edge *nodes = data->stacks.nodes.records;
	const struct urs_html_row *rows = data->rows.list.items;
	struct urs_html_columns columns = {};
	size_t count;

	count = data->stacks.sites.count;
	urs_html_column(&columns, count, i, sites[i].frame);
	urs_html_column(&columns, count, i, sites[i].source);
	urs_html_column(&columns, count, i, sites[i].line);

	count = data->stacks.nodes.count;
	urs_html_column(&columns, count, i, i - nodes[i].parent);
	urs_html_column(&columns, count, i, nodes[i].label);

	count = data->stacks.list.count;
	urs_html_column(&columns, count, i, stacks[i].node);
	urs_html_column(&columns, count, i, stacks[i].series);
	urs_html_column(&columns, count, i, stacks[i].cut);

	count = data->rows.list.count;
	urs_html_column(&columns, count, i, rows[i].stack);
	urs_html_column(&columns, count, i, time_since_last(rows, i));
	urs_html_column(&columns, count, i, rows[i].length);
	urs_html_column(&columns, count, i, rows[i].weight);
	urs_html_column(&columns, count, i, rows[i].samples);

	urs_html_columns_write(&columns, out);
}
