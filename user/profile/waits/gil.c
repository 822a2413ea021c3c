// SPDX-License-Identifier: GPL-2.0
/*
 * CPython uses condition variables for nothing but the GIL. A thread that wants it
 * is in pthread_cond_timedwait(), and after a timeout asks the holder to let go.
 * The holder then shows in one of three ways: it wakes a thread that waits so; it
 * waits in pthread_cond_wait() until another has the GIL; or, if the other was
 * quick, it goes straight from running to wanting the GIL back.
 */
#include "profile/waits/gil.h"

#include "base/map.h"
#include "base/text.h"
#include "profile/waits/wait.h"

/* So many releases after a timeout are looked at. */
#define SEARCH_MAX 256

enum call {
	NOT_SEEN,
	OTHER,
	MUTEX, /* that guards the GIL's state */
	HANDS_OVER,
	WANTS,
};

struct release {
	u32 pid;
	u32 tid;
	u64 time;
	u64 ran_since; /* 0 if the thread surely had the GIL */
	u32 thread;
	u32 stack;
	u8 end;
};

struct blamer {
	struct urs_profile *profile;
	u8 *calls; /* enum call, by stack */
	URS_VEC(struct release) releases;
};

static bool is_interpreter(const struct urs_profile *profile, u32 file)
{
	const char *name = urs_text_basename(urs_profile_text(
		profile, urs_profile_file(profile, file)->path));

	return urs_text_starts_with(name, "python") ||
	       urs_text_starts_with(name, "libpython");
}

/* What the interpreter itself has called in the C library. */
static enum call find_call(const struct urs_profile *profile, u32 stack)
{
	enum call call = OTHER;

	while (stack) {
		const struct urs_node *node = urs_profile_node(profile, stack);
		const struct urs_function *function = urs_profile_function(
			profile,
			urs_profile_location(profile, node->location)->function);
		const char *name = urs_profile_text(profile, function->name);

		if (is_interpreter(profile, function->file))
			return call;
		if (strstr(name, "pthread_cond_timedwait"))
			call = WANTS;
		else if (strstr(name, "pthread_cond_wait"))
			call = HANDS_OVER;
		else
			call = strstr(name, "pthread_mutex_lock") ? MUTEX :
								    OTHER;
		stack = node->parent;
	}
	return OTHER;
}

static enum call call_of(struct blamer *blamer, u32 stack)
{
	if (!blamer->calls[stack])
		blamer->calls[stack] = find_call(blamer->profile, stack);
	return blamer->calls[stack];
}

static void add_release(struct blamer *blamer, struct release release)
{
	const struct urs_thread *thread =
		urs_profile_thread(blamer->profile, release.thread);

	release.pid = thread->pid;
	release.tid = thread->tid;
	if (release.tid)
		*urs_vec_push(&blamer->releases) = release;
}

/* The waits of one thread are stored in the order of their times. */
static void find_releases(struct blamer *blamer)
{
	struct urs_profile *profile = blamer->profile;
	struct urs_map ran_since = {}; /* by tid */

	urs_vec_for_each(wait, &profile->samples) {
		u32 tid = urs_profile_thread(profile, wait->thread)->tid;
		u64 end = wait->time + urs_wait_part_length(wait);
		u64 since = urs_map_get(&ran_since, tid);
		enum call call;

		if (!urs_is_wait(profile, wait) ||
		    wait->flags & URS_SAMPLE_CONTINUED)
			continue;
		call = call_of(blamer, wait->stack);
		if (call == WANTS)
			add_release(
				blamer,
				(struct release){ .time = end,
						  .thread = wait->waker_thread,
						  .stack = wait->waker_stack,
						  .end = wait->waker_end });
		if (call == WANTS || call == HANDS_OVER)
			add_release(blamer,
				    (struct release){
					    .time = wait->time,
					    .ran_since = call == WANTS ? since :
									 0,
					    .thread = wait->thread,
					    .stack = urs_profile_user_stack(
						    profile, wait->stack),
					    .end = wait->end });
		if (call != MUTEX && !(wait->flags & URS_SAMPLE_RUNNABLE))
			urs_map_set(&ran_since, tid, end ?: 1);
	}
	urs_map_free(&ran_since);
}

static int compare_releases(const void *left, const void *right)
{
	const struct release *a = left, *b = right;

	return urs_compare(a->pid, b->pid) ?: urs_compare(a->time, b->time);
}

static void blame(const struct blamer *blamer, struct urs_profile_sample *wait)
{
	const struct urs_thread *thread =
		urs_profile_thread(blamer->profile, wait->thread);
	const struct release *releases = blamer->releases.items;
	u64 length = urs_wait_part_length(wait);
	const struct release timeout = { thread->pid,
					 .time = wait->time + length };
	size_t low = 0, high = blamer->releases.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (compare_releases(&releases[middle], &timeout) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	high = urs_min(low + SEARCH_MAX, blamer->releases.count);
	for (; low < high && releases[low].pid == thread->pid; low++) {
		const struct release *release = &releases[low];

		/* It has hardly run, so it is only trying again. */
		if (release->ran_since > wait->time + length / 2)
			continue;
		if (release->tid != thread->tid) {
			wait->waker_thread = release->thread;
			wait->waker_stack = release->stack;
			wait->waker_end = release->end;
		}
		return;
	}
}

void urs_profile_blame_gil_holders(struct urs_profile *profile)
{
	struct blamer blamer = { profile };

	if (!urs_profile_has_wakers(profile))
		return;
	blamer.calls = urs_alloc(profile->nodes.count, 1);
	find_releases(&blamer);
	urs_vec_sort(&blamer.releases, compare_releases);
	urs_vec_for_each(wait, &profile->samples)
		if (wait->waker_thread &&
		    !urs_profile_thread(profile, wait->waker_thread)->tid &&
		    call_of(&blamer, wait->stack) == WANTS)
			blame(&blamer, wait);
	urs_vec_free(&blamer.releases);
	free(blamer.calls);
}
