// SPDX-License-Identifier: GPL-2.0
#include "format/model/wait_sums.h"

#include "format/model/own_function.h"
#include "profile/waits/wait.h"

#define THROUGHOUT (URS_SAMPLE_CONTINUED | URS_SAMPLE_UNFINISHED)

struct adder {
	struct urs_wait_sums *sums;
	struct urs_frames *frames;
	const struct urs_profile *profile;
	const struct urs_measure *measure;
	u32 *frame_of_stack;
	u32 *frame_of_thread;
	/* From the start of the first wait to the end of the last. */
	u64 start;
	u64 end;
	bool sets_idle_aside;
};

/* One wait, or a sum of equal ones. */
struct wait {
	const struct urs_profile_sample *first;
	unsigned int parts;
	u64 length; /* 0 for a sum */
};

/* Start with a @wait of zeroes. Returns false after the last. */
static bool next_wait(const struct adder *adder, struct wait *wait)
{
	const struct urs_profile *profile = adder->profile;
	size_t at = wait->first ?
			    wait->first - profile->samples.items + wait->parts :
			    0;

	for (; at < profile->samples.count; at++) {
		*wait = (struct wait){ &profile->samples.items[at] };
		if (!adder->measure->has_event[wait->first->event] ||
		    !urs_is_wait(profile, wait->first))
			continue;
		wait->parts = urs_wait_at(profile, at, &wait->length) ?: 1;
		return true;
	}
	return false;
}

/* A command's idle threads begin a little late, and are woken to exit. */
static bool is_idle(const struct adder *adder, const struct wait *wait)
{
	const struct urs_profile_sample *first = wait->first;
	u64 span = adder->end - adder->start;

	if (first->flags & URS_SAMPLE_RUNNABLE)
		return false;
	return (first->flags & THROUGHOUT) == THROUGHOUT ||
	       (wait->length && wait->length >= span / 4 * 3 &&
		first->time + wait->length >= adder->end - span / 10);
}

static void find_span(struct adder *adder)
{
	struct wait wait = {};

	adder->start = UINT64_MAX;
	while (next_wait(adder, &wait)) {
		adder->start = urs_min(adder->start, wait.first->time);
		adder->end =
			urs_max(adder->end, wait.first->time + wait.length);
	}
}

/* If hardly anything else was blocked, the long waits are what there is to see. */
static bool has_busy_threads(const struct adder *adder)
{
	struct wait wait = {};
	u64 blocked = 0;

	while (next_wait(adder, &wait))
		if (!is_idle(adder, &wait) &&
		    !(wait.first->flags & URS_SAMPLE_RUNNABLE))
			blocked += wait.first->weight;
	return blocked > (adder->end - adder->start) / 100;
}

static u32 function_of(struct adder *adder, u32 stack)
{
	u32 *frame = &adder->frame_of_stack[stack];

	if (!*frame)
		*frame = urs_frame_of_location(
			adder->frames, urs_own_location(adder->profile, stack));
	/* A guess stays marked, but an inlined function is the same function. */
	if (urs_frame_get(adder->frames, *frame)->flags & URS_LOCATION_GUESSED)
		return *frame;
	return urs_frame_function(adder->frames, *frame);
}

static u32 comm_of(struct adder *adder, u32 thread)
{
	u32 *frame = &adder->frame_of_thread[thread];

	*frame = *frame ?: urs_frame_of_thread(adder->frames, thread, false);
	return *frame;
}

static void add_to(struct urs_wait_table *table, struct urs_wait_key key,
		   const struct wait *wait)
{
	u32 id = urs_table_intern(&table->keys, &key);
	struct urs_wait_sum *row;

	if (id > table->rows.count)
		*urs_vec_push(&table->rows) = (struct urs_wait_sum){ key };
	row = &table->rows.items[id - 1];
	if (!(wait->first->flags & (URS_SAMPLE_CONTINUED | URS_SAMPLE_LOST)))
		row->count += wait->first->count ?: 1;
	row->longest = urs_max(row->longest, wait->length);
	for (unsigned int i = 0; i < wait->parts; i++) {
		const struct urs_profile_sample *part = &wait->first[i];

		table->total += part->weight;
		row->total += part->weight;
		if (part->flags & URS_SAMPLE_RUNNABLE)
			row->runnable += part->weight;
	}
}

static void add_if_long(struct urs_wait_sums *sums, struct urs_single_wait wait)
{
	size_t at = sums->longest.count;

	if (at < URS_LONGEST_WAITS)
		urs_vec_push(&sums->longest);
	else if (sums->longest.items[--at].length >= wait.length)
		return;
	for (; at && sums->longest.items[at - 1].length < wait.length; at--)
		sums->longest.items[at] = sums->longest.items[at - 1];
	sums->longest.items[at] = wait;
}

static void add_wait(struct adder *adder, const struct wait *wait)
{
	const struct urs_profile_sample *first = wait->first;
	struct urs_wait_key key = { function_of(adder, first->stack),
				    first->syscall };
	struct urs_wait_sums *sums = adder->sums;

	if (adder->sets_idle_aside && is_idle(adder, wait)) {
		key.comm = comm_of(adder, first->thread);
		add_to(&sums->idle, key, wait);
		return;
	}
	add_to(&sums->by_function, key, wait);
	if (first->waker_thread) {
		struct wait blocked = {
			first, 1, wait->length ? urs_wait_part_length(first) : 0
		};

		key.waker_comm = comm_of(adder, first->waker_thread);
		key.waker_function = function_of(adder, first->waker_stack);
		add_to(&sums->by_waker, key, &blocked);
	}
	if (wait->length)
		add_if_long(sums, (struct urs_single_wait){ key, first,
							    wait->length });
}

static int compare_totals(const void *left, const void *right)
{
	const struct urs_wait_sum *a = left, *b = right;

	return urs_compare(b->total, a->total) ?:
		       memcmp(&a->key, &b->key, sizeof(a->key));
}

void urs_wait_sums_init(struct urs_wait_sums *sums, struct urs_call_tree *tree)
{
	const struct urs_profile *profile = tree->frames.profile;
	struct urs_wait_table *tables[] = { &sums->by_function, &sums->by_waker,
					    &sums->idle };
	urs_autofree u32 *stacks = urs_alloc(profile->nodes.count, sizeof(u32));
	urs_autofree u32 *threads =
		urs_alloc(profile->threads.count, sizeof(u32));
	struct adder adder = { sums,	       &tree->frames, profile,
			       &tree->measure, stacks,	      threads };
	struct wait wait = {};

	*sums = (struct urs_wait_sums){};
	for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
		urs_table_init(&tables[i]->keys, sizeof(struct urs_wait_key));
	find_span(&adder);
	adder.sets_idle_aside = has_busy_threads(&adder);
	while (next_wait(&adder, &wait))
		add_wait(&adder, &wait);
	for (size_t i = 0; i < ARRAY_SIZE(tables); i++) {
		urs_table_free(&tables[i]->keys);
		urs_vec_sort(&tables[i]->rows, compare_totals);
	}
}

void urs_wait_sums_free(struct urs_wait_sums *sums)
{
	urs_vec_free(&sums->by_function.rows);
	urs_vec_free(&sums->by_waker.rows);
	urs_vec_free(&sums->idle.rows);
	urs_vec_free(&sums->longest);
}
