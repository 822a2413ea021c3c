// SPDX-License-Identifier: GPL-2.0
/* speedscope's own JSON: a sampled profile for each measure and thread. */
#include "base/json.h"
#include "base/text.h"
#include "format/format.h"
#include "format/model/timeline.h"

#define SCHEMA "https://www.speedscope.app/file-format-schema.json"

struct shared_frame {
	u32 name;
	u32 file;
};

struct speedscope {
	struct urs_json *json;
	/* The frames of all profiles. Their index is their id less one. */
	struct urs_strings text;
	struct urs_table frames;
	u64 nr_profiles;
	u64 heaviest_profile; /* of the first measure */
	u64 heaviest;

	/* Of the measure being written. */
	struct urs_timeline timeline;
	u32 *shared_ids;
	URS_VEC(u32) path;
};

static u32 intern_frame(struct speedscope *writer, const char *name,
			const char *file)
{
	struct shared_frame frame;

	frame.name = urs_strings_intern(&writer->text, name);
	frame.file = urs_strings_intern(&writer->text, file);
	return urs_table_intern(&writer->frames, &frame);
}

static u32 shared_id(struct speedscope *writer, u32 frame)
{
	const struct urs_frames *frames = &writer->timeline.tree->frames;

	if (!writer->shared_ids[frame]) {
		urs_autofree char *label = urs_frame_label(frames, frame);

		writer->shared_ids[frame] = intern_frame(
			writer, label, urs_frame_file(frames, frame));
	}
	return writer->shared_ids[frame];
}

static void put_stack(struct speedscope *writer,
		      const struct urs_timeline_entry *entry)
{
	const struct urs_call_tree *tree = writer->timeline.tree;
	const char *wait = urs_measure_wait_frame(
		tree->frames.profile, &tree->measure, entry->sample);

	if (wait)
		*urs_vec_push(&writer->path) = intern_frame(writer, wait, NULL);
	for (u32 call = entry->leaf; call != entry->thread;
	     call = tree->calls.items[call].parent)
		*urs_vec_push(&writer->path) =
			shared_id(writer, tree->calls.items[call].frame);
	urs_json_open_array(writer->json, NULL);
	for (; writer->path.count; writer->path.count--)
		urs_json_u64(writer->json, NULL,
			     *urs_vec_last(&writer->path) - 1);
	urs_json_close_array(writer->json);
}

static u64 weigh(const struct urs_measure *measure,
		 const struct urs_timeline_entry *entry)
{
	u64 weight = urs_measure_weigh(measure, entry->sample);

	return urs_measure_is_time(measure) ?
		       weight :
		       urs_measure_count(measure, weight);
}

/* Returns the thread's weight. */
static u64 put_thread(struct speedscope *writer,
		      const struct urs_timeline_entry *entries, size_t count)
{
	const struct urs_call_tree *tree = writer->timeline.tree;
	urs_autofree char *event = urs_text_printable(tree->measure.name);
	urs_autofree char *name = urs_format(
		"%s (%s)",
		urs_frame_name(&tree->frames,
			       tree->calls.items[entries->thread].frame),
		event);
	struct urs_json *json = writer->json;
	u64 total = 0;

	urs_json_open_object(json, NULL);
	urs_json_string(json, "type", "sampled");
	urs_json_string(json, "name", name);
	urs_json_string(json, "unit",
			urs_measure_is_time(&tree->measure)  ? "nanoseconds" :
			tree->measure.unit == URS_UNIT_BYTES ? "bytes" :
							       "none");
	urs_json_open_array(json, "samples");
	for (size_t i = 0; i < count; i++)
		put_stack(writer, &entries[i]);
	urs_json_close_array(json);
	urs_json_open_array(json, "weights");
	for (size_t i = 0; i < count; i++) {
		urs_json_u64(json, NULL, weigh(&tree->measure, &entries[i]));
		total += weigh(&tree->measure, &entries[i]);
	}
	urs_json_close_array(json);
	urs_json_u64(json, "startValue", 0);
	urs_json_u64(json, "endValue", total);
	urs_json_close_object(json);
	return total;
}

static void put_measure(struct speedscope *writer,
			const struct urs_profile *profile,
			const struct urs_measure *measure)
{
	struct urs_timeline *timeline = &writer->timeline;
	bool is_first = !writer->nr_profiles;

	urs_timeline_init(timeline, profile, measure);
	writer->shared_ids =
		urs_alloc(timeline->tree->frames.table.count, sizeof(u32));
	for (size_t at = 0, count;
	     (count = urs_timeline_thread_length(timeline, at)); at += count) {
		u64 total =
			put_thread(writer, &timeline->entries.items[at], count);

		if (is_first && total > writer->heaviest) {
			writer->heaviest = total;
			writer->heaviest_profile = writer->nr_profiles;
		}
		writer->nr_profiles++;
	}
	free(writer->shared_ids);
	urs_timeline_free(timeline);
}

static void put_shared(const struct speedscope *writer)
{
	struct urs_json *json = writer->json;

	urs_json_open_object(json, "shared");
	urs_json_open_array(json, "frames");
	for (u32 id = 1; id < writer->frames.count; id++) {
		const struct shared_frame *frame =
			urs_table_get(&writer->frames, id);

		urs_json_open_object(json, NULL);
		urs_json_string(json, "name",
				urs_strings_get(&writer->text, frame->name));
		if (frame->file)
			urs_json_string(json, "file",
					urs_strings_get(&writer->text,
							frame->file));
		urs_json_close_object(json);
	}
	urs_json_close_array(json);
	urs_json_close_object(json);
}

int urs_write_speedscope(const struct urs_profile *profile,
			 const struct urs_format_options *options, FILE *out)
{
	struct urs_json *json = urs_json_new(out, 0);
	struct speedscope writer = { .json = json };
	struct urs_measures measures;

	urs_strings_init(&writer.text);
	urs_table_init(&writer.frames, sizeof(struct shared_frame));
	urs_measures_find(profile, &measures);
	urs_json_open_object(json, NULL);
	urs_json_string(json, "$schema", SCHEMA);
	urs_json_string(json, "exporter", "uregsample@" URS_VERSION);
	urs_json_string(json, "name", urs_format_title(profile, options));
	urs_json_open_array(json, "profiles");
	urs_vec_for_each(measure, &measures.list)
		put_measure(&writer, profile, measure);
	urs_json_close_array(json);
	urs_json_u64(json, "activeProfileIndex", writer.heaviest_profile);
	put_shared(&writer);
	urs_json_close_object(json);
	urs_json_end_line(json);
	urs_json_free(json);
	urs_vec_free(&measures.list);
	urs_vec_free(&writer.path);
	urs_table_free(&writer.frames);
	urs_strings_free(&writer.text);
	return 0;
}
