// SPDX-License-Identifier: GPL-2.0
/* The Gecko format of the Firefox Profiler: a track for each measure and thread. */
#include "base/clock.h"
#include "base/json.h"
#include "base/text.h"
#include "format/export/firefox_samples.h"
#include "format/format.h"

#define GECKO_VERSION 24
#define OFF_CPU_FRAME UINT32_MAX
#define RUNNABLE_FRAME (UINT32_MAX - 1)

enum category {
	OTHER,
	USER,
	KERNEL,
	JIT,
	OFF_CPU,
	RUNNABLE,
	PYTHON,
	JAVA,
	JAVASCRIPT,
	NR_CATEGORIES
};

static const struct {
	const char *name;
	const char *colour;
} categories[NR_CATEGORIES] = {
	[OTHER] = { "Other", "grey" },
	[USER] = { "User", "yellow" },
	[KERNEL] = { "Kernel", "orange" },
	[JIT] = { "JIT", "green" },
	[OFF_CPU] = { "Off-CPU", "blue" },
	[RUNNABLE] = { "Runnable", "purple" },
	[PYTHON] = { "Python", "lightblue" },
	[JAVA] = { "Java", "brown" },
	[JAVASCRIPT] = { "JavaScript", "magenta" },
};

struct gecko {
	const struct urs_profile *profile;
	struct urs_json *json;
	struct urs_measures measures;
	struct urs_gecko_clock clock;
	struct urs_map main_threads; /* by pid */

	/* Of the measure being written. */
	const struct urs_measure *measure;
	struct urs_timeline timeline;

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
	if (!entry->blocked)
		return stack;
	return add_stack(gecko, stack,
			 entry->sample->flags & URS_SAMPLE_RUNNABLE ?
				 RUNNABLE_FRAME :
				 OFF_CPU_FRAME);
}

static void put_samples(struct gecko *gecko,
			const struct urs_timeline_entry *entries, size_t count)
{
	struct urs_gecko_samples samples;

	urs_gecko_samples_init(&samples, &gecko->clock, gecko->measure,
			       gecko->json);
	OPEN_TABLE(gecko->json, "samples", "stack", "time", "responsiveness",
		   "threadCPUDelta");
	for (size_t i = 0; i < count; i++)
		urs_gecko_samples_add(&samples, &entries[i],
				      stack_of(gecko, &entries[i]));
	close_table(gecko->json);
}

static enum category category_of(const struct gecko *gecko, u32 frame)
{
	u32 flags;

	if (frame == OFF_CPU_FRAME)
		return OFF_CPU;
	if (frame == RUNNABLE_FRAME)
		return RUNNABLE;
	flags = urs_frame_get(&gecko->timeline.tree->frames, frame)->flags;
	if (flags & URS_FRAME_TRUNCATED)
		return OTHER;
	if (flags & URS_LOCATION_KERNEL)
		return KERNEL;
	if (flags & URS_LOCATION_PYTHON)
		return PYTHON;
	if (flags & URS_LOCATION_JAVA)
		return JAVA;
	if (flags & URS_LOCATION_JAVASCRIPT)
		return JAVASCRIPT;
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
	if (frame == RUNNABLE_FRAME)
		return urs_strdup(URS_RUNNABLE_FRAME);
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

/* The last name of the process's main thread, or else that of its program. */
static const char *process_name(const struct gecko *gecko,
				const struct urs_thread *thread)
{
	const struct urs_profile *profile = gecko->profile;
	u32 main_thread = urs_map_get(&gecko->main_threads, thread->pid);
	u32 path = urs_profile_file(profile, thread->executable)->path;

	if (main_thread)
		return urs_profile_text(
			profile,
			urs_profile_thread(profile, main_thread)->comm);
	return path ? urs_text_basename(urs_profile_text(profile, path)) :
		      urs_profile_text(profile, thread->comm);
}

static void put_thread(struct gecko *gecko,
		       const struct urs_timeline_entry *entries, size_t count)
{
	const struct urs_thread *thread =
		urs_profile_thread(gecko->profile, entries->sample->thread);
	const char *comm = urs_profile_text(gecko->profile, thread->comm);
	urs_autofree char *name =
		gecko->measures.list.count > 1 ?
			urs_format("%s (%s)", comm, gecko->measure->name) :
			urs_strdup(comm);
	struct urs_json *json = gecko->json;

	urs_table_init(&gecko->stacks, sizeof(struct urs_node));
	urs_json_open_object(json, NULL);
	urs_json_string(json, "name", name);
	urs_json_string(json, "processName", process_name(gecko, thread));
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

static void put_units(const struct gecko *gecko)
{
	const struct urs_measure *cpu = gecko->clock.cpu;
	struct urs_json *json = gecko->json;

	urs_json_open_object(json, "sampleUnits");
	urs_json_string(json, "time", "ms");
	urs_json_string(json, "eventDelay", "ms");
	urs_json_string(json, "threadCPUDelta",
			cpu && !urs_measure_is_time(cpu) ?
				"variable CPU cycles" :
				"ns");
	urs_json_close_object(json);
}

static void put_meta(const struct gecko *gecko, const char *title)
{
	struct urs_json *json = gecko->json;

	urs_json_open_object(json, "meta");
	urs_json_u64(json, "version", GECKO_VERSION);
	urs_json_double(json, "interval",
			(double)gecko->clock.interval / NSEC_PER_MSEC);
	urs_json_double(
		json, "startTime",
		(double)(gecko->clock.origin + gecko->profile->wall_offset) /
			NSEC_PER_MSEC);
	put_null(json, "shutdownTime");
	urs_json_string(json, "product", title);
	urs_json_u64(json, "processType", 0);
	urs_json_u64(json, "stackwalk", 1);
	urs_json_u64(json, "debug", 0);
	urs_json_u64(json, "gcpoison", 0);
	urs_json_u64(json, "asyncstack", 0);
	urs_json_bool(json, "presymbolicated", true);
	put_units(gecko);
	put_categories(json);
	put_empty(json, "markerSchema");
	urs_json_close_object(json);
}

static void put_measure(struct gecko *gecko, const struct urs_measure *measure)
{
	struct urs_timeline *timeline = &gecko->timeline;

	gecko->measure = measure;
	urs_timeline_init(timeline, gecko->profile, measure);
	for (size_t at = 0, count;
	     (count = urs_timeline_thread_length(timeline, at)); at += count)
		put_thread(gecko, &timeline->entries.items[at], count);
	urs_timeline_free(timeline);
}

int urs_write_firefox(const struct urs_profile *profile,
		      const struct urs_format_options *options, FILE *out)
{
	struct urs_json *json = urs_json_new(out, 0);
	struct gecko gecko = { .profile = profile, .json = json };

	for (u32 id = 1; id < profile->threads.count; id++) {
		const struct urs_thread *thread =
			urs_profile_thread(profile, id);

		if (thread->tid == thread->pid)
			urs_map_set(&gecko.main_threads, thread->pid, id);
	}
	urs_measures_find(profile, &gecko.measures);
	urs_gecko_clock_init(&gecko.clock, profile, &gecko.measures);
	urs_json_open_object(json, NULL);
	put_meta(&gecko, urs_format_title(profile, options));
	put_empty(json, "libs");
	put_empty(json, "processes");
	put_empty(json, "pausedRanges");
	urs_json_open_array(json, "threads");
	urs_vec_for_each(measure, &gecko.measures.list)
		put_measure(&gecko, measure);
	urs_json_close_array(json);
	urs_json_close_object(json);
	urs_json_end_line(json);
	urs_json_free(json);
	urs_vec_free(&gecko.measures.list);
	urs_map_free(&gecko.main_threads);
	urs_vec_free(&gecko.frames);
	urs_vec_free(&gecko.path);
	return 0;
}
