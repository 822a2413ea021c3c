// SPDX-License-Identifier: GPL-2.0
/*
 * Waits are exact, but running time is only sampled, and a thread may run on the
 * path for less than a period at a time. So the stretches are added up for each
 * thread, and its samples within them are scaled to that sum.
 */
#include "profile/waits/critical_path.h"

#include <errno.h>
#include <stdio.h>

#include "base/error.h"
#include "base/map.h"
#include "base/text.h"
#include "profile/time_range.h"
#include "profile/waits/wait.h"

/* Of wakers behind each other. Only a damaged profile has a circle. */
#define DEPTH_MAX 1024
#define TIDS_LISTED 8

/* Ordered by time. */
struct samples {
	URS_VEC(struct urs_profile_sample) list;
};

/* A time in which @tid is on the path. */
struct stretch {
	u32 tid;
	u32 depth;
	u64 start;
	u64 end;
	/* What is known of its stack at the end: a wait, or a waker's side. */
	struct urs_profile_sample last_seen;
};

struct task {
	struct samples waits;
	struct samples running;
	u64 first_time;
	u64 last_time;
	struct samples stretches; /* on the path and running, with @last_seen */
};

struct path {
	struct urs_profile *profile;
	struct urs_map tasks; /* by tid */
	URS_VEC(struct stretch) to_follow;
	u32 clock; /* the event of CPU time */
	bool has_clock_samples;
	bool is_thinned;
};

static u64 end_of(const struct urs_profile_sample *sample)
{
	return urs_add_saturating(sample->time, urs_wait_part_length(sample));
}

static u32 tid_of(const struct path *path, u32 thread)
{
	return urs_profile_thread(path->profile, thread)->tid;
}

static struct task *task_of(struct path *path, u32 tid)
{
	struct task *task = urs_map_get_pointer(&path->tasks, tid);

	if (!task) {
		task = urs_new(struct task);
		task->first_time = UINT64_MAX;
		urs_map_set_pointer(&path->tasks, tid, task);
	}
	return task;
}

static int compare_times(const void *left, const void *right)
{
	const struct urs_profile_sample *a = left, *b = right;

	return urs_compare(a->time, b->time);
}

/* Of several clocks, the first is taken. */
static void choose_clock(struct path *path)
{
	struct urs_profile *profile = path->profile;
	struct urs_event_type added = { .unit = URS_UNIT_CPU_NS };

	for (path->clock = 1; path->clock < profile->events.count;
	     path->clock++)
		if (urs_profile_event(profile, path->clock)->unit == added.unit)
			return;
	added.name = urs_strings_intern(&profile->strings, "running");
	urs_table_intern(&profile->events, &added);
}

static void sort_by_task(struct path *path)
{
	urs_vec_for_each(sample, &path->profile->samples) {
		bool is_wait = urs_is_wait(path->profile, sample);
		u32 tid = tid_of(path, sample->thread);
		u64 start = sample->time;
		struct task *task;

		if (!tid || (!is_wait && sample->event != path->clock))
			continue;
		task = task_of(path, tid);
		*urs_vec_push(is_wait ? &task->waits.list :
					&task->running.list) = *sample;
		if (!is_wait)
			start -= urs_min(start, sample->weight);
		task->first_time = urs_min(task->first_time, start);
		task->last_time =
			urs_max(task->last_time,
				is_wait ? end_of(sample) : sample->time);
		path->has_clock_samples |= !is_wait;
		path->is_thinned |= is_wait && sample->count > 1;
	}
	urs_map_for_each(slot, &path->tasks) {
		struct task *task = slot->pointer;

		urs_vec_sort(&task->waits.list, compare_times);
		urs_vec_sort(&task->running.list, compare_times);
	}
}

/* The index of the first sample that is later than @time. */
static size_t first_after(const struct samples *samples, u64 time)
{
	size_t low = 0, high = samples->list.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (samples->list.items[middle].time > time)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

static struct urs_profile_sample part_of(const struct urs_profile_sample *whole,
					 u64 start, u64 end)
{
	struct urs_profile_sample part = *whole;

	part.time = start;
	part.weight = end - start;
	part.count = 1;
	part.waker_thread = 0;
	part.waker_stack = 0;
	return part;
}

static void add_wait(struct path *path, const struct urs_profile_sample *wait,
		     u64 start, u64 end, u32 depth)
{
	struct stretch next = { tid_of(path, wait->waker_thread), depth + 1,
				start, end };
	const struct task *waker = urs_map_get_pointer(&path->tasks, next.tid);

	/*
	 * A kernel thread only finishes the I/O that the sleeper began. Another
	 * waker cannot answer for the time before it was started.
	 */
	if (!next.tid || wait->waker_end == URS_END_KERNEL_THREAD ||
	    depth == DEPTH_MAX)
		next.start = end;
	else if (waker && path->has_clock_samples)
		next.start = urs_min(urs_max(start, waker->first_time), end);
	if (next.start > start)
		*urs_vec_push(&path->profile->samples) =
			part_of(wait, start, next.start);
	if (next.start == end)
		return;
	next.last_seen = (struct urs_profile_sample){
		.thread = wait->waker_thread,
		.stack = wait->waker_stack,
		.end = wait->waker_end,
		.cpu = URS_NO_CPU,
	};
	*urs_vec_push(&path->to_follow) = next;
}

static void follow(struct path *path, struct stretch stretch)
{
	struct task *task = task_of(path, stretch.tid);
	size_t at = first_after(&task->waits, stretch.start);
	u64 now = stretch.start;

	for (at -= !!at; at < task->waits.list.count && now < stretch.end;
	     at++) {
		const struct urs_profile_sample *wait =
			&task->waits.list.items[at];
		u64 start = urs_max(wait->time, now);
		u64 end = urs_min(end_of(wait), stretch.end);

		if (start >= stretch.end)
			break;
		if (end <= start)
			continue;
		if (start > now)
			*urs_vec_push(&task->stretches.list) =
				part_of(wait, now, start);
		add_wait(path, wait, start, end, stretch.depth);
		now = end;
	}
	if (now < stretch.end)
		*urs_vec_push(&task->stretches.list) =
			part_of(&stretch.last_seen, now, stretch.end);
}

/* Returns false if no sample lies within the task's stretches. */
static bool add_running_samples(struct path *path, const struct task *task)
{
	struct urs_profile *profile = path->profile;
	size_t first = profile->samples.count;
	double length = 0, weight = 0;

	urs_vec_for_each(stretch, &task->stretches.list) {
		size_t end = first_after(&task->running, end_of(stretch));

		for (size_t at = first_after(&task->running, stretch->time);
		     at < end; at++) {
			*urs_vec_push(&profile->samples) =
				task->running.list.items[at];
			weight +=
				(double)(task->running.list.items[at].weight ?:
									       1);
		}
		length += (double)stretch->weight;
	}
	for (size_t i = first; i < profile->samples.count; i++) {
		u64 *scaled = &profile->samples.items[i].weight;

		*scaled = (u64)((double)(*scaled ?: 1) * length / weight + 0.5);
	}
	return profile->samples.count > first;
}

static void add_running(struct path *path, const struct task *task)
{
	struct urs_profile *profile = path->profile;

	if (add_running_samples(path, task))
		return;
	urs_vec_for_each(stretch, &task->stretches.list) {
		struct urs_profile_sample sample = *stretch;

		sample.event = path->clock;
		sample.flags = 0;
		sample.syscall = 0;
		sample.stack = urs_profile_push_frame(
			profile, urs_profile_user_stack(profile, sample.stack),
			urs_profile_add_label(profile, "[not sampled]", 0));
		*urs_vec_push(&profile->samples) = sample;
	}
}

static int find_thread(const struct path *path, const char *name, u32 *found)
{
	const struct urs_profile *profile = path->profile;
	urs_autofree char *shown = urs_text_printable(name);
	char list[TIDS_LISTED * 16] = "";
	struct urs_map tids = {};
	size_t length = 0, count;

	for (u32 id = 1; id < profile->threads.count; id++) {
		const struct urs_thread *thread =
			urs_profile_thread(profile, id);
		urs_autofree char *number = urs_format("%u", thread->tid);

		if (!urs_map_get(&path->tasks, thread->tid) ||
		    urs_map_get(&tids, thread->tid) ||
		    (strcmp(name, number) != 0 &&
		     strcmp(name, urs_profile_text(profile, thread->comm)) !=
			     0))
			continue;
		if (tids.count < TIDS_LISTED)
			length += snprintf(list + length, sizeof(list) - length,
					   " %s", number);
		urs_map_set(&tids, thread->tid, 1);
		*found = thread->tid;
	}
	count = tids.count;
	urs_map_free(&tids);
	if (!count)
		return urs_fail(
			-ENOENT,
			"--critical-path: no recorded thread is \"%s\": --sort tid lists them",
			shown);
	if (count > 1)
		return urs_fail(
			-EINVAL,
			"--critical-path: %zu threads are named \"%s\": give a tid, such as one of%s",
			count, shown, list);
	return 0;
}

static void replace_samples(struct path *path, u32 tid)
{
	const struct task *task = task_of(path, tid);

	path->profile->samples.count = 0;
	/* The time after its last wait, if there is any, ends with a sample. */
	follow(path,
	       (struct stretch){ tid, 0, task->first_time, task->last_time });
	while (path->to_follow.count)
		follow(path, path->to_follow.items[--path->to_follow.count]);
	urs_map_for_each(slot, &path->tasks)
		add_running(path, slot->pointer);
	urs_vec_sort(&path->profile->samples, compare_times);
	if (!path->has_clock_samples)
		urs_warn(
			"running time has only the stack that it ended in: record with --wall to sample it");
	if (path->is_thinned)
		urs_warn(
			"short waits were left out at a lowered rate, and count as running time");
}

int urs_profile_keep_critical_path(struct urs_profile *profile,
				   const char *thread)
{
	struct path path = { profile };
	u32 tid = 0;
	int error;

	if (!urs_profile_has_wakers(profile))
		return urs_fail(
			-EINVAL,
			"--critical-path: the profile has no wakers: record with --wall --wakers");
	choose_clock(&path);
	if (path.clock > UINT8_MAX)
		return urs_fail(-E2BIG, "--critical-path: too many events");
	sort_by_task(&path);
	error = find_thread(&path, thread, &tid);
	if (!error)
		replace_samples(&path, tid);
	urs_map_for_each(slot, &path.tasks) {
		struct task *task = slot->pointer;

		urs_vec_free(&task->waits.list);
		urs_vec_free(&task->running.list);
		urs_vec_free(&task->stretches.list);
		free(task);
	}
	urs_map_free(&path.tasks);
	urs_vec_free(&path.to_follow);
	return error;
}
