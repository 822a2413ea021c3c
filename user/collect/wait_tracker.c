// SPDX-License-Identifier: GPL-2.0
#include "collect/wait_tracker.h"

static void finish_wait(const struct urs_wait_tracker *tracker,
			struct urs_unwound_sample *wait, u64 time,
			struct urs_batch *finished)
{
	u64 start = wait->time - urs_min(wait->period, wait->time);
	u64 length = urs_max(time, wait->time) - start;

	if (length < tracker->min_block) {
		urs_unwound_sample_free(wait);
		return;
	}
	wait->time = start;
	wait->period = length * wait->count;
	urs_batch_add(finished, wait);
}

static void add_switch(struct urs_wait_tracker *tracker,
		       const struct urs_switch *next,
		       struct urs_batch *finished)
{
	struct urs_unwound_sample *wait =
		urs_map_get_pointer(&tracker->open, next->tid);

	switch (next->kind) {
	case URS_SWITCH_OUT:
		finished->counters.lost[URS_LOSS_OTHER] += !!wait;
		urs_unwound_sample_free(wait);
		urs_map_set_pointer(&tracker->open, next->tid, next->sample);
		break;
	case URS_SWITCH_IN:
		if (wait)
			finish_wait(tracker, wait, next->time, finished);
		urs_map_remove(&tracker->open, next->tid);
		break;
	}
}

/* With min_block, a wait's sample has the same time as its switch-in. */
static int compare_switches(const void *left, const void *right)
{
	const struct urs_switch *a = left, *b = right;

	return urs_compare(a->time, b->time) ?: urs_compare(a->kind, b->kind);
}

void urs_wait_tracker_add(struct urs_wait_tracker *tracker,
			  struct urs_switches *switches,
			  struct urs_batch *finished)
{
	urs_vec_sort(&switches->list, compare_switches);
	urs_vec_for_each(next, &switches->list)
		add_switch(tracker, next, finished);
	switches->list.count = 0;
}

void urs_wait_tracker_finish(struct urs_wait_tracker *tracker, u64 time,
			     struct urs_batch *finished)
{
	urs_map_for_each(slot, &tracker->open)
		finish_wait(tracker, slot->pointer, time, finished);
	urs_map_free(&tracker->open);
}
