// SPDX-License-Identifier: GPL-2.0
/*
 * Turns the description on standard input into a profile on standard output,
 * for made_profile.py. Each word ends in a NUL, so that a name can be any text.
 */
#include <stdio.h>
#include <unistd.h>

#include "base/error.h"
#include "profile/file/writer.h"

static struct urs_profile *profile;

/* Reads the next word. The result is valid until the next call. */
static const char *word(void)
{
	static char *text;
	static size_t size;

	return getdelim(&text, &size, '\0', stdin) < 0 ? "" : text;
}

static u64 number(void)
{
	return strtoull(word(), NULL, 10);
}

static u32 text(void)
{
	return urs_strings_intern(&profile->strings, word());
}

/* No node is described twice, so node ids count up from 1. */
static void add_node(void)
{
	struct urs_location location = {};
	struct urs_function function = {};
	struct urs_file file = {};
	struct urs_node node = {};

	node.parent = number();
	function.name = text();
	location.flags = number();
	file.path = text();
	file.build_id = text();
	function.start = number();
	location.source = text();
	location.line = number();
	location.address = function.start + number();
	function.parameters = text();
	function.file = urs_table_intern(&profile->files, &file);
	location.function = urs_table_intern(&profile->functions, &function);
	node.location = urs_table_intern(&profile->locations, &location);
	urs_table_intern(&profile->nodes, &node);
}

static u32 add_thread(void)
{
	struct urs_thread thread = {};
	struct urs_file file = {};

	thread.pid = number();
	thread.tid = number();
	thread.comm = text();
	file.path = text();
	thread.executable = urs_table_intern(&profile->files, &file);
	thread.cgroup = text();
	thread.unit = text();
	thread.container = text();
	return urs_table_intern(&profile->threads, &thread);
}

static u32 add_arguments(void)
{
	struct urs_arguments arguments = {};

	arguments.count = urs_min(number(), URS_ARGUMENTS_MAX);
	for (u64 i = 0; i < arguments.count; i++)
		arguments.value[i] = number();
	return urs_table_intern(&profile->arguments, &arguments);
}

static void add_samples(void)
{
	struct urs_profile_sample sample = {};
	struct urs_event_type event = {};
	u64 step;

	sample.stack = number();
	sample.weight = number();
	sample.end = number();
	event.name = text();
	event.unit = number();
	sample.event = urs_table_intern(&profile->events, &event);
	sample.thread = add_thread();
	sample.cpu = number();
	sample.count = number();
	sample.time = number() ?: profile->end_time;
	sample.flags = number();
	step = number();
	sample.arguments = add_arguments();
	sample.syscall = text();
	sample.waker_stack = number();
	sample.waker_end = number();
	sample.waker_thread = add_thread();
	for (u64 count = number(); count; count--) {
		*urs_vec_push(&profile->samples) = sample;
		sample.time += step;
	}
	if (event.unit == URS_UNIT_OFF_CPU_NS)
		sample.time += sample.weight;
	profile->end_time = urs_max(profile->end_time, sample.time);
}

int main(void)
{
	struct urs_writer *writer = NULL;
	int error;

	profile = urs_profile_new();
	profile->command = text();
	profile->start_time = number();
	profile->end_time = profile->start_time;
	profile->wall_offset = (s64)number();
	profile->counters.lost[URS_LOSS_RING_FULL] = number();
	for (const char *kind = word(); *kind; kind = word()) {
		if (!strcmp(kind, "node"))
			add_node();
		else
			add_samples();
	}
	error = urs_writer_new(STDOUT_FILENO, "standard output", &writer);
	if (!error)
		error = urs_writer_finish(writer, profile);
	if (error)
		urs_print_error();
	urs_writer_free(writer);
	urs_profile_free(profile);
	return error ? URS_EXIT_FAILURE : 0;
}
