// SPDX-License-Identifier: GPL-2.0
/* The text of "perf script". */
#include "base/clock.h"
#include "base/text.h"
#include "format/format.h"
#include "format/model/measure.h"
#include "profile/languages.h"
#include "profile/overloads.h"

struct script {
	const struct urs_profile *profile;
	FILE *out;
	char **lines; /* by location */
	char **tasks; /* by thread */
	char **events;
	struct urs_overloads overloads;
	const struct urs_measure *measures[UINT8_MAX + 1]; /* by event */
};

static char *printable(const struct urs_profile *profile, u32 text,
		       const char *otherwise)
{
	return urs_text_printable(text ? urs_profile_text(profile, text) :
					 otherwise);
}

/* Readers take a line that starts with a blank or '#' for something else. */
static char *describe_task(const struct urs_profile *profile, u32 id)
{
	const struct urs_thread *thread = urs_profile_thread(profile, id);
	urs_autofree char *comm = printable(profile, thread->comm, "[unknown]");

	if (comm[0] == ' ' || comm[0] == '#')
		comm[0] = '_';
	return urs_format("%s %d/%d", comm, (int)thread->pid, (int)thread->tid);
}

static char *describe_location(const struct script *script, u32 id)
{
	const struct urs_profile *profile = script->profile;
	const struct urs_location *location = urs_profile_location(profile, id);
	const struct urs_function *function =
		urs_profile_function(profile, location->function);
	urs_autofree char *name =
		printable(profile, function->name, "[unknown]");
	urs_autofree char *file = printable(
		profile, urs_profile_file(profile, function->file)->path,
		"[unknown]");
	bool inlined = location->flags & URS_LOCATION_INLINED;
	urs_autofree char *parameters = urs_text_printable(urs_overloads_suffix(
		&script->overloads, profile, location->function));
	char offset[32] = "";

	if (function->name && !urs_language_of(location->flags))
		snprintf(offset, sizeof(offset), "+0x%llx",
			 inlined ? 0 : location->address - function->start);
	return urs_format("\t%16llx %s%s%s%s (%s)\n", location->address, name,
			  parameters,
			  location->flags & URS_LOCATION_GUESSED ? "_[g]" : "",
			  offset, inlined ? "inlined" : file);
}

static void put_sample(struct script *script,
		       const struct urs_profile_sample *sample)
{
	const struct urs_profile *profile = script->profile;
	u32 name = urs_profile_event(profile, sample->event)->name;
	char **task = &script->tasks[sample->thread];
	char **event = &script->events[sample->event];
	const struct urs_node *node;

	*task = *task ?: describe_task(profile, sample->thread);
	*event = *event ?: printable(profile, name, "unknown");
	fputs_unlocked(*task, script->out);
	if (sample->cpu != URS_NO_CPU)
		fprintf(script->out, " [%03u]", sample->cpu);
	fprintf(script->out, " %llu.%06llu: %llu %s:\n",
		sample->time / NSEC_PER_SEC,
		sample->time % NSEC_PER_SEC / NSEC_PER_USEC,
		urs_measure_weigh(script->measures[sample->event], sample),
		*event);
	if (sample->flags & URS_SAMPLE_RUNNABLE)
		fprintf(script->out, "\t%16x %s ([unknown])\n", 0,
			URS_RUNNABLE_FRAME);
	for (u32 id = sample->stack; id; id = node->parent) {
		char **line;

		node = urs_profile_node(profile, id);
		line = &script->lines[node->location];
		*line = *line ?: describe_location(script, node->location);
		fputs_unlocked(*line, script->out);
	}
	if (!urs_end_is_complete(sample->end))
		fprintf(script->out, "\t%16x [truncated: %s] ([unknown])\n", 0,
			urs_end_describe(sample->end)->text);
	putc_unlocked('\n', script->out);
}

struct sort_entry {
	u64 time;
	size_t index;
};

static int compare_times(const void *left, const void *right)
{
	const struct sort_entry *a = left, *b = right;

	return urs_compare(a->time, b->time) ?: urs_compare(a->index, b->index);
}

static void free_texts(char **texts, u32 count)
{
	while (count--)
		free(texts[count]);
	free(texts);
}

int urs_write_script(const struct urs_profile *profile,
		     const struct urs_format_options *options, FILE *out)
{
	struct script script = {
		.profile = profile,
		.out = out,
		.lines = urs_alloc(profile->locations.count, sizeof(char *)),
		.tasks = urs_alloc(profile->threads.count, sizeof(char *)),
		.events = urs_alloc(profile->events.count, sizeof(char *)),
	};
	URS_VEC(struct sort_entry) entries = {};
	struct urs_measures measures;

	urs_overloads_add(&script.overloads, profile);
	urs_measures_find(profile, &measures);
	urs_vec_for_each(measure, &measures.list)
		for (size_t id = 0; id < ARRAY_SIZE(script.measures); id++)
			if (measure->has_event[id])
				script.measures[id] = measure;
	for (size_t i = 0; i < profile->samples.count; i++)
		*urs_vec_push(&entries) =
			(struct sort_entry){ profile->samples.items[i].time,
					     i };
	urs_vec_sort(&entries, compare_times);
	urs_vec_for_each(entry, &entries) {
		const struct urs_profile_sample *sample =
			&profile->samples.items[entry->index];

		/* An event that weighs nothing at all has no measure. */
		if (script.measures[sample->event] && !ferror_unlocked(out))
			put_sample(&script, sample);
	}
	urs_vec_free(&entries);
	urs_overloads_free(&script.overloads);
	urs_vec_free(&measures.list);
	free_texts(script.lines, profile->locations.count);
	free_texts(script.tasks, profile->threads.count);
	free_texts(script.events, profile->events.count);
	return 0;
}
