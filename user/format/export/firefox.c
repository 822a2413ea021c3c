// SPDX-License-Identifier: GPL-2.0
/*
 * The Gecko format of the Firefox Profiler. Its samples have no weight: each
 * stands for one interval. So a long wait becomes many samples, and what is
 * left of an interval is carried over to the thread's next sample.
 */
#include "base/clock.h"
#include "base/json.h"
#include "base/text.h"
#include "format/format.h"
#include "format/model/timeline.h"

#define GECKO_VERSION 24
/* The interval grows if it would add more samples than this. */
#define EXTRA_SAMPLES_MAX 1000000
#define OFF_CPU_FRAME UINT32_MAX

enum category {
	OTHER,
	USER,
	KERNEL,
	JIT,
	OFF_CPU,
	NR_CATEGORIES
};

static const struct {
	const char *name;
	const char *colour;
} categories[NR_CATEGORIES] = {
	[OTHER] = { "Other", "grey" },	   [USER] = { "User", "yellow" },
	[KERNEL] = { "Kernel", "orange" }, [JIT] = { "JIT", "green" },
	[OFF_CPU] = { "Off-CPU", "blue" },
};

struct gecko {
	const struct urs_profile *profile;
	struct urs_json *json;
	struct urs_timeline timeline;
	u64 step; /* the weight of a sample */
	double interval; /* ms */
	u64 origin;

	/* Of the thread being written. Indexes are stored plus one. */
	struct urs_map stack_of_call;
	struct urs_map index_of_frame;
	struct urs_table stacks; /* of struct urs_node */
	URS_VEC(u32) frames;
	URS_VEC(u32) path;
};

static void open_table(struct urs_json *json, const char *key,
		       const char *const *columns)
{
	urs_json_open_object(json, key);
	urs_json_open_object(json, "schema");
	for (u64 i = 0; columns[i]; i++)
		urs_json_u64(json, columns[i], i);
	urs_json_close_object(json);
	urs_json_open_array(json, "data");
}

#define OPEN_TABLE(json, key, ...) \
	open_table(json, key, (const char *const[]){ __VA_ARGS__, NULL })

static void close_table(struct urs_json *json)
{
	urs_json_close_array(json);
	urs_json_close_object(json);
}

static void put_null(struct urs_json *json, const char *key)
{
	urs_json_string(json, key, NULL);
}

static void put_empty(struct urs_json *json, const char *key)
{
	urs_json_open_array(json, key);
	urs_json_close_array(json);
}

static void put_index(struct urs_json *json, u32 id)
{
	if (id)
		urs_json_u64(json, NULL, id - 1);
	else
		put_null(json, NULL);
}

static u32 add_stack(struct gecko *gecko, u32 prefix, u32 frame)
{
	struct urs_node stack = { prefix,
				  urs_map_get(&gecko->index_of_frame, frame) };

	if (!stack.location) {
		*urs_vec_push(&gecko->frames) = frame;
		stack.location = gecko->frames.count;
		urs_map_set(&gecko->index_of_frame, frame, stack.location);
	}
	return urs_table_intern(&gecko->stacks, &stack);
}

static u32 stack_of(struct gecko *gecko, const struct urs_timeline_entry *entry)
{
	const struct urs_call *calls = gecko->timeline.tree->calls.items;
	u32 call, stack = 0;

	for (call = entry->leaf; call != entry->thread;
	     call = calls[call].parent) {
		stack = urs_map_get(&gecko->stack_of_call, call);
		if (stack)
			break;
		*urs_vec_push(&gecko->path) = call;
	}
	for (; gecko->path.count; gecko->path.count--) {
		call = *urs_vec_last(&gecko->path);
		stack = add_stack(gecko, stack, calls[call].frame);
		urs_map_set(&gecko->stack_of_call, call, stack);
	}
	return entry->blocked ? add_stack(gecko, stack, OFF_CPU_FRAME) : stack;
}

static void put_samples(struct gecko *gecko,
			const struct urs_timeline_entry *entries, size_t count)
{
	const struct urs_measure *measure = &gecko->timeline.tree->measure;
	struct urs_json *json = gecko->json;
	u64 carried = gecko->step / 2;
	double time = 0;

	OPEN_TABLE(json, "samples", "stack", "time", "responsiveness");
	for (const struct urs_timeline_entry *at = entries;
	     at < entries + count; at++) {
		double start = (double)(at->sample->time - gecko->origin) /
			       NSEC_PER_MSEC;
		u32 stack = stack_of(gecko, at);

		carried += urs_measure_weigh(measure, at->sample);
		for (u64 i = 0; carried >= gecko->step;
		     carried -= gecko->step, i++) {
			double due = start + (double)(at->blocked ? i : 0) *
						     gecko->interval;

			time = due > time ? due : time;
			urs_json_open_array(json, NULL);
			put_index(json, stack);
			urs_json_double(json, NULL, time);
			urs_json_u64(json, NULL, 0);
			urs_json_close_array(json);
		}
	}
	close_table(json);
}

static enum category category_of(const struct gecko *gecko, u32 frame)
{
	u32 flags;

	if (frame == OFF_CPU_FRAME)
		return OFF_CPU;
	flags = urs_frame_get(&gecko->timeline.tree->frames, frame)->flags;
	if (flags & URS_FRAME_TRUNCATED)
		return OTHER;
	if (flags & URS_LOCATION_KERNEL)
		return KERNEL;
	return flags & URS_LOCATION_JIT ? JIT : USER;
}

/* A frame's location is the string of the same index. */
static void put_frames(const struct gecko *gecko)
{
	struct urs_json *json = gecko->json;

	OPEN_TABLE(json, "frameTable", "location", "relevantForJS",
		   "innerWindowID", "implementation", "optimizations", "line",
		   "column", "category", "subcategory");
	for (size_t i = 0; i < gecko->frames.count; i++) {
		urs_json_open_array(json, NULL);
		urs_json_u64(json, NULL, i);
		urs_json_bool(json, NULL, false);
		urs_json_u64(json, NULL, 0);
		for (int unknown = 0; unknown < 4; unknown++)
			put_null(json, NULL);
		urs_json_u64(json, NULL,
			     category_of(gecko, gecko->frames.items[i]));
		urs_json_u64(json, NULL, 0);
		urs_json_close_array(json);
	}
	close_table(json);
}

static char *location_of(const struct urs_frames *frames, u32 frame)
{
	urs_autofree char *label = NULL;
	const char *file;

	if (frame == OFF_CPU_FRAME)
		return urs_strdup(URS_OFF_CPU_FRAME);
	label = urs_frame_label(frames, frame);
	file = urs_text_basename(urs_frame_file(frames, frame));
	return *file ? urs_format("%s (in %s)", label, file) :
		       urs_strdup(label);
}

static void put_tables(const struct gecko *gecko)
{
	struct urs_json *json = gecko->json;

	OPEN_TABLE(json, "markers", "name", "startTime", "endTime", "phase",
		   "category", "data");
	close_table(json);
	OPEN_TABLE(json, "stackTable", "prefix", "frame");
	for (u32 id = 1; id < gecko->stacks.count; id++) {
		const struct urs_node *stack =
			urs_table_get(&gecko->stacks, id);

		urs_json_open_array(json, NULL);
		put_index(json, stack->parent);
		put_index(json, stack->location);
		urs_json_close_array(json);
	}
	close_table(json);
	put_frames(gecko);
	urs_json_open_array(json, "stringTable");
	urs_vec_for_each(frame, &gecko->frames) {
		urs_autofree char *location =
			location_of(&gecko->timeline.tree->frames, *frame);

		urs_json_string(json, NULL, location);
	}
	urs_json_close_array(json);
}

static void put_thread(struct gecko *gecko,
		       const struct urs_timeline_entry *entries, size_t count)
{
	const struct urs_thread *thread =
		urs_profile_thread(gecko->profile, entries->sample->thread);
	struct urs_json *json = gecko->json;

	urs_table_init(&gecko->stacks, sizeof(struct urs_node));
	urs_json_open_object(json, NULL);
	urs_json_string(json, "name",
			urs_profile_text(gecko->profile, thread->comm));
	urs_json_string(json, "processType", "default");
	urs_json_u64(json, "pid", thread->pid);
	urs_json_u64(json, "tid", thread->tid);
	urs_json_u64(json, "registerTime", 0);
	put_null(json, "unregisterTime");
	put_samples(gecko, entries, count);
	put_tables(gecko);
	urs_json_close_object(json);
	urs_table_free(&gecko->stacks);
	urs_map_free(&gecko->stack_of_call);
	urs_map_free(&gecko->index_of_frame);
	gecko->frames.count = 0;
}

static void put_categories(struct urs_json *json)
{
	urs_json_open_array(json, "categories");
	for (int category = 0; category < NR_CATEGORIES; category++) {
		urs_json_open_object(json, NULL);
		urs_json_string(json, "name", categories[category].name);
		urs_json_string(json, "color", categories[category].colour);
		urs_json_open_array(json, "subcategories");
		urs_json_string(json, NULL, "Other");
		urs_json_close_array(json);
		urs_json_close_object(json);
	}
	urs_json_close_array(json);
}

static void put_meta(const struct gecko *gecko, const char *title)
{
	struct urs_json *json = gecko->json;

	urs_json_open_object(json, "meta");
	urs_json_u64(json, "version", GECKO_VERSION);
	urs_json_double(json, "interval", gecko->interval);
	urs_json_double(json, "startTime",
			(double)(gecko->origin + gecko->profile->wall_offset) /
				NSEC_PER_MSEC);
	put_null(json, "shutdownTime");
	urs_json_string(json, "product", title);
	urs_json_u64(json, "processType", 0);
	urs_json_u64(json, "stackwalk", 1);
	urs_json_u64(json, "debug", 0);
	urs_json_u64(json, "gcpoison", 0);
	urs_json_u64(json, "asyncstack", 0);
	urs_json_bool(json, "presymbolicated", true);
	put_categories(json);
	put_empty(json, "markerSchema");
	urs_json_close_object(json);
}

/* The step is the weight of a sample on the CPU, where there are any. */
static void choose_step(struct gecko *gecko)
{
	const struct urs_measure *measure = &gecko->timeline.tree->measure;
	u64 total = 0, running = 0, nr_running = 0;

	gecko->origin = gecko->profile->start_time ?: UINT64_MAX;
	urs_vec_for_each(entry, &gecko->timeline.entries) {
		u64 weight = urs_measure_weigh(measure, entry->sample);

		gecko->origin = urs_min(gecko->origin, entry->sample->time);
		total = urs_max(total + weight, urs_max(total, weight));
		if (!entry->blocked) {
			running += weight;
			nr_running += entry->sample->count ?: 1;
		}
	}
	gecko->step = nr_running ? running / nr_running : NSEC_PER_MSEC;
	gecko->step =
		urs_max(gecko->step, total / (gecko->timeline.entries.count +
					      EXTRA_SAMPLES_MAX) +
					     1);
	gecko->interval = urs_measure_is_time(measure) ?
				  (double)gecko->step / NSEC_PER_MSEC :
				  1;
}

int urs_write_firefox(const struct urs_profile *profile,
		      const struct urs_format_options *options, FILE *out)
{
	struct urs_json *json = urs_json_new(out, 0);
	struct gecko gecko = { .profile = profile, .json = json };
	struct urs_timeline *timeline = &gecko.timeline;
	struct urs_measure measure;

	urs_measure_main(profile, true, &measure);
	urs_timeline_init(timeline, profile, &measure);
	choose_step(&gecko);
	urs_json_open_object(json, NULL);
	put_meta(&gecko, urs_format_title(profile, options));
	put_empty(json, "libs");
	put_empty(json, "processes");
	put_empty(json, "pausedRanges");
	urs_json_open_array(json, "threads");
	for (size_t at = 0, count;
	     (count = urs_timeline_thread_length(timeline, at)); at += count)
		put_thread(&gecko, &timeline->entries.items[at], count);
	urs_json_close_array(json);
	urs_json_close_object(json);
	urs_json_end_line(json);
	urs_json_free(json);
	urs_vec_free(&gecko.frames);
	urs_vec_free(&gecko.path);
	urs_timeline_free(timeline);
	return 0;
}
