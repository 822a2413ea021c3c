// SPDX-License-Identifier: GPL-2.0
#include "random_profile.h"

#include <stdio.h>

#define NR_EVENTS 5

static u32 below(unsigned int *seed, u64 bound)
{
	return rand_r(seed) % bound;
}

/* Of any width, so that every length of LEB128 and both signs come up. */
static u64 number(unsigned int *seed)
{
	u64 value = 0;

	for (int i = 0; i < 4; i++)
		value = value << 16 | below(seed, 1 << 16);
	value >>= below(seed, 64);
	return below(seed, 8) ? value : ~value;
}

static u32 text(struct urs_profile *profile, unsigned int *seed)
{
	char bytes[12] = {};

	if (below(seed, 2))
		return below(seed, profile->strings.all.count);
	for (u32 i = below(seed, sizeof(bytes)); i--;)
		bytes[i] = (char)(1 + below(seed, 255));
	return urs_strings_intern(&profile->strings, bytes);
}

static void add_code(struct urs_profile *profile, unsigned int *seed)
{
	struct urs_location location = {};
	struct urs_function function = {};
	struct urs_file file;

	file.path = text(profile, seed);
	file.build_id = text(profile, seed);
	function.name = text(profile, seed);
	function.file = urs_table_intern(&profile->files, &file);
	function.start = number(seed);
	function.parameters = text(profile, seed);
	location.address = number(seed);
	location.function = urs_table_intern(&profile->functions, &function);
	location.source = text(profile, seed);
	location.line = number(seed);
	location.flags = below(seed, 16);
	location.start_line = number(seed);
	urs_table_intern(&profile->locations, &location);
}

static void add_task(struct urs_profile *profile, unsigned int *seed)
{
	struct urs_arguments arguments = {};
	struct urs_thread thread;

	thread.pid = number(seed);
	thread.tid = number(seed);
	thread.comm = text(profile, seed);
	thread.executable = below(seed, profile->files.count);
	thread.cgroup = text(profile, seed);
	thread.unit = text(profile, seed);
	thread.container = text(profile, seed);
	urs_table_intern(&profile->threads, &thread);
	arguments.count = below(seed, URS_ARGUMENTS_MAX + 1);
	for (u64 i = 0; i < arguments.count; i++)
		arguments.value[i] = number(seed);
	urs_table_intern(&profile->arguments, &arguments);
}

static void add_event(struct urs_profile *profile, unsigned int *seed)
{
	struct urs_event_type event;

	event.name = text(profile, seed);
	event.unit = below(seed, URS_UNIT_CALLS + 2);
	event.frequency = number(seed);
	event.period = number(seed);
	urs_table_intern(&profile->events, &event);
}

static void add_sample(struct urs_profile *profile, unsigned int *seed)
{
	struct urs_profile_sample *sample = urs_vec_push(&profile->samples);
	struct urs_node node;

	node.parent = below(seed, profile->nodes.count);
	node.location = below(seed, profile->locations.count);
	sample->stack = urs_table_intern(&profile->nodes, &node);
	sample->time = number(seed);
	sample->weight = number(seed);
	sample->count = number(seed);
	sample->thread = below(seed, profile->threads.count);
	sample->arguments = below(seed, profile->arguments.count);
	sample->cpu = number(seed);
	sample->event = below(seed, profile->events.count);
	sample->end = below(seed, URS_END_COUNT + 2);
	sample->flags = below(seed, 32);
	sample->repeats = 0;
	sample->syscall = text(profile, seed);
	sample->waker_thread = below(seed, profile->threads.count);
	sample->waker_stack = below(seed, profile->nodes.count);
	sample->waker_end = below(seed, URS_END_COUNT + 2);
}

void random_profile_grow(struct urs_profile *profile, unsigned int *seed,
			 unsigned int nr_samples)
{
	struct urs_counters *counters = &profile->counters;

	while (profile->events.count <= NR_EVENTS)
		add_event(profile, seed);
	for (unsigned int i = 0; i < nr_samples; i++) {
		if (i % 2 == 0)
			add_code(profile, seed);
		if (i % 8 == 0)
			add_task(profile, seed);
		add_sample(profile, seed);
	}
	profile->source = text(profile, seed);
	profile->command = text(profile, seed);
	profile->hostname = text(profile, seed);
	profile->start_time = number(seed);
	profile->end_time = number(seed);
	profile->wall_offset = (s64)number(seed);
	for (int loss = 0; loss < URS_LOSS_COUNT; loss++)
		counters->lost[loss] = number(seed);
	counters->ring_bytes = number(seed);
	counters->throttles = number(seed);
	counters->lost_map_events = number(seed);
}

static void describe_file(const struct urs_profile *profile, u32 id, FILE *out)
{
	const struct urs_file *file = urs_profile_file(profile, id);

	fprintf(out, "%s|%s|", urs_profile_text(profile, file->path),
		urs_profile_text(profile, file->build_id));
}

static void describe_stack(const struct urs_profile *profile, u32 id, FILE *out)
{
	for (; id; id = urs_profile_node(profile, id)->parent) {
		const struct urs_location *location = urs_profile_location(
			profile, urs_profile_node(profile, id)->location);
		const struct urs_function *function =
			urs_profile_function(profile, location->function);

		fprintf(out, "%llx|%s|%u|%u|%s|%llx|", location->address,
			urs_profile_text(profile, location->source),
			location->line, location->flags,
			urs_profile_text(profile, function->name),
			function->start);
		fprintf(out, "%u|%s|", location->start_line,
			urs_profile_text(profile, function->parameters));
		describe_file(profile, function->file, out);
	}
}

static void describe_thread(const struct urs_profile *profile, u32 id,
			    FILE *out)
{
	const struct urs_thread *thread = urs_profile_thread(profile, id);

	fprintf(out, "%u|%u|%s|%s|%s|%s|", thread->pid, thread->tid,
		urs_profile_text(profile, thread->comm),
		urs_profile_text(profile, thread->cgroup),
		urs_profile_text(profile, thread->unit),
		urs_profile_text(profile, thread->container));
	describe_file(profile, thread->executable, out);
}

char *describe_sample(const struct urs_profile *profile, size_t index)
{
	const struct urs_profile_sample *sample =
		&profile->samples.items[index];
	const struct urs_event_type *event =
		urs_profile_event(profile, sample->event);
	const struct urs_arguments *arguments =
		urs_profile_arguments(profile, sample->arguments);
	size_t size;
	char *description;
	FILE *out = urs_need(open_memstream(&description, &size));

	fprintf(out, "%llu|%llu|%u|%u|%u|%s|%u|%llu|%llu|", sample->time,
		sample->weight, sample->count, sample->cpu, sample->end,
		urs_profile_text(profile, event->name), event->unit,
		event->frequency, event->period);
	fprintf(out, "%u|", sample->flags);
	for (u64 i = 0; i < arguments->count; i++)
		fprintf(out, "%llx|", arguments->value[i]);
	describe_thread(profile, sample->thread, out);
	describe_stack(profile, sample->stack, out);
	fprintf(out, "%s|%u|", urs_profile_text(profile, sample->syscall),
		sample->waker_end);
	describe_thread(profile, sample->waker_thread, out);
	describe_stack(profile, sample->waker_stack, out);
	fclose(out);
	return description;
}
