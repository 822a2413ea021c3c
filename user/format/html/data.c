// SPDX-License-Identifier: GPL-2.0
/*
 * Writes a profile as the JSON that page/model.js reads. The page filters by
 * thread and event, so it gets one tree of frames for all of them, and a weight
 * for each stack, thread and series.
 */
#include "base/clock.h"
#include "base/json.h"
#include "base/text.h"
#include "format/html/flamegraph.h"
#include "format/model/frames.h"

struct stack {
	u32 node;
	u32 thread;
	/* Twice the measure's index, plus 1 for "off the CPU" or "before". */
	u32 series;
};

struct stack_sums {
	u64 weight;
	u64 samples;
};

struct flame {
	const struct urs_profile *profile;
	const struct urs_diff *diff;
	struct urs_measures measures;
	struct urs_frames frames;
	struct urs_table nodes; /* labelled with frames */
	struct urs_table stacks;
	URS_VEC(struct stack_sums) sums; /* by stack */
	struct urs_map node_of_stack; /* by base node and the profile's node */
	struct urs_map remedy_of_frame;
	URS_VEC(u32) path;
};

static u32 child(struct flame *flame, u32 parent, u32 frame)
{
	return urs_table_intern(&flame->nodes,
				&(struct urs_edge){ parent, frame });
}

/* The node below a sample's frames: its comm, then why the stack is cut. */
static u32 base_node(struct flame *flame,
		     const struct urs_profile_sample *sample)
{
	struct urs_frames *frames = &flame->frames;
	u32 node = 0, frame;

	if (!flame->diff)
		node = child(flame, 0,
			     urs_frame_of_thread(frames, sample->thread,
						 false));
	if (urs_end_is_complete(sample->end))
		return node;
	frame = urs_frame_of_end(frames, sample->end);
	urs_map_set(
		&flame->remedy_of_frame, frame,
		1 + urs_strings_intern(&frames->text,
				       urs_end_describe(sample->end)->remedy));
	return child(flame, node, frame);
}

/* Visits each of the profile's nodes once for each base, however deep. */
static u32 leaf_node(struct flame *flame, u32 base, u32 stack)
{
	u64 key = (u64)base << 32;
	u32 node = 0;

	for (; stack; stack = urs_profile_node(flame->profile, stack)->parent) {
		node = urs_map_get(&flame->node_of_stack, key | stack);
		if (node)
			break;
		*urs_vec_push(&flame->path) = stack;
	}
	node = node ?: base;
	while (flame->path.count) {
		u32 location;

		stack = flame->path.items[--flame->path.count];
		location = urs_profile_node(flame->profile, stack)->location;
		node = child(flame, node,
			     urs_frame_of_location(&flame->frames, location));
		urs_map_set(&flame->node_of_stack, key | stack, node);
	}
	return node;
}

static u32 series_of(const struct flame *flame, u8 event)
{
	const struct urs_measures *measures = &flame->measures;
	u32 unit = urs_profile_event(flame->profile, event)->unit;
	u32 index = 0;

	if (flame->diff)
		return flame->diff->sides[URS_DIFF_BEFORE].has_event[event];
	while (index < measures->list.count &&
	       !measures->list.items[index].has_event[event])
		index++;
	return 2 * index + (unit == URS_UNIT_OFF_CPU_NS);
}

static void add_sample(struct flame *flame,
		       const struct urs_profile_sample *sample)
{
	struct stack stack = {
		.node = leaf_node(flame, base_node(flame, sample),
				  sample->stack),
		.thread = sample->thread,
		.series = series_of(flame, sample->event),
	};
	u32 id = urs_table_intern(&flame->stacks, &stack);

	if (id == flame->sums.count)
		*urs_vec_push(&flame->sums) = (struct stack_sums){};
	flame->sums.items[id].weight += sample->weight;
	flame->sums.items[id].samples++;
}

static void write_fact(struct urs_json *json, char *text)
{
	urs_json_string(json, NULL, text);
	free(text);
}

static void write_facts(const struct flame *flame, struct urs_json *json)
{
	const struct urs_profile *profile = flame->profile;
	u64 lost = urs_counters_lost(&profile->counters);

	urs_json_open_array(json, "facts");
	if (profile->end_time > profile->start_time)
		write_fact(json, urs_format("%.1f s elapsed",
					    (double)(profile->end_time -
						     profile->start_time) /
						    NSEC_PER_SEC));
	if (lost)
		write_fact(json, urs_format("%llu samples lost", lost));
	if (flame->diff && flame->diff->relative)
		urs_json_string(json, NULL, "scaled to the same total");
	urs_json_close_array(json);
}

static void write_measures(const struct flame *flame, struct urs_json *json)
{
	urs_json_open_array(json, "measures");
	urs_vec_for_each(measure, &flame->measures.list) {
		urs_autofree char *name = urs_text_printable(measure->name);
		const char *unit = measure->unit == URS_UNIT_CALLS ? "calls" :
								     name;

		urs_json_open_object(json, NULL);
		urs_json_string(json, "name", name);
		urs_json_string(json, "unit",
				urs_measure_is_time(measure) ? "ns" : unit);
		urs_json_close_object(json);
	}
	urs_json_close_array(json);
}

static void write_threads(struct flame *flame, struct urs_json *json)
{
	urs_json_open_array(json, "threads");
	for (u32 id = 0; id < flame->profile->threads.count; id++) {
		const struct urs_thread *thread =
			urs_profile_thread(flame->profile, id);

		urs_json_open_object(json, NULL);
		urs_json_u64(json, "pid", thread->pid);
		urs_json_u64(json, "tid", thread->tid);
		urs_json_u64(json, "comm",
			     urs_frame_of_thread(&flame->frames, id, false));
		urs_json_close_object(json);
	}
	urs_json_close_array(json);
}

/* Each frame is written as its name, a line of detail and its flags. */
static void write_frames(const struct flame *flame, struct urs_json *json)
{
	urs_json_open_array(json, "frames");
	for (u32 id = 0; id < flame->frames.table.count; id++) {
		const struct urs_shown_frame *frame =
			urs_frame_get(&flame->frames, id);
		u64 remedy = urs_map_get(&flame->remedy_of_frame, id);

		urs_json_open_array(json, NULL);
		urs_json_u64(json, NULL, frame->name);
		urs_json_u64(json, NULL, remedy ? remedy - 1 : frame->file);
		urs_json_u64(json, NULL, frame->flags);
		urs_json_close_array(json);
	}
	urs_json_close_array(json);

	urs_json_open_array(json, "strings");
	urs_vec_for_each(text, &flame->frames.text.all)
		urs_json_string(json, NULL, *text);
	urs_json_close_array(json);
}

/* An array of @value for each id of @table. */
#define write_column(json, key, table, id, value)               \
	do {                                                    \
		urs_json_open_array(json, key);                 \
		for (u32 id = 0; (id) < (table)->count; (id)++) \
			urs_json_u64(json, NULL, value);        \
		urs_json_close_array(json);                     \
	} while (0)

static void write_tree(const struct flame *flame, struct urs_json *json)
{
	const struct stack_sums *sums = flame->sums.items;
	const struct stack *stacks = flame->stacks.records;
	const struct urs_edge *nodes = flame->nodes.records;

	urs_json_open_object(json, "nodes");
	/* The distance to the parent is mostly 1, and so shorter than its id. */
	write_column(json, "up", &flame->nodes, id, id - nodes[id].parent);
	write_column(json, "frame", &flame->nodes, id, nodes[id].label);
	urs_json_close_object(json);

	urs_json_open_object(json, "stacks");
	write_column(json, "node", &flame->stacks, id, stacks[id].node);
	write_column(json, "thread", &flame->stacks, id, stacks[id].thread);
	write_column(json, "series", &flame->stacks, id, stacks[id].series);
	write_column(json, "weight", &flame->stacks, id, sums[id].weight);
	write_column(json, "samples", &flame->stacks, id, sums[id].samples);
	urs_json_close_object(json);
}

static void write_flame(struct flame *flame, const char *title, FILE *out)
{
	struct urs_json *json = urs_json_new(out, URS_JSON_IN_HTML);
	urs_autofree char *printable_title = urs_text_printable(title);

	urs_json_open_object(json, NULL);
	urs_json_string(json, "title", printable_title);
	urs_json_bool(json, "diff", flame->diff);
	write_facts(flame, json);
	write_measures(flame, json);
	/* Threads come first, because their names add frames. */
	write_threads(flame, json);
	write_frames(flame, json);
	write_tree(flame, json);
	urs_json_close_object(json);
	urs_json_end_line(json);
	urs_json_free(json);
}

void urs_flamegraph_write_data(const struct urs_profile *profile,
			       const struct urs_diff *diff, const char *title,
			       FILE *out)
{
	struct flame flame = { .profile = profile, .diff = diff };

	if (diff)
		*urs_vec_push(&flame.measures.list) =
			diff->sides[URS_DIFF_AFTER];
	else
		urs_measures_find(profile, &flame.measures);
	urs_frames_init(&flame.frames, profile, URS_NAMING_FUNCTIONS);
	urs_table_init_tree(&flame.nodes);
	urs_table_init(&flame.stacks, sizeof(struct stack));
	*urs_vec_push(&flame.sums) = (struct stack_sums){};

	urs_vec_for_each(sample, &profile->samples)
		add_sample(&flame, sample);
	write_flame(&flame, title, out);

	urs_vec_free(&flame.measures.list);
	urs_frames_free(&flame.frames);
	urs_table_free(&flame.nodes);
	urs_table_free(&flame.stacks);
	urs_vec_free(&flame.sums);
	urs_map_free(&flame.node_of_stack);
	urs_map_free(&flame.remedy_of_frame);
	urs_vec_free(&flame.path);
}
