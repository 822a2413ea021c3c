// SPDX-License-Identifier: GPL-2.0
#include "collect/wait_tracker.h"

#include "source/host.h"

struct wait {
	struct urs_unwound_sample *sample;
	u64 start;
	u64 reported; /* the part before this time has been finished */
	u64 certain; /* the thread was still waiting at this time */
};

/* Takes over @sample, and makes it the unreported part of @wait up to @end. */
static void report(struct wait *wait, struct urs_unwound_sample *sample,
		   u64 end, u64 woken, struct urs_batch *finished)
{
	sample->time = wait->reported;
	sample->period = (end - sample->time) * sample->count;
	if (woken && woken <= sample->time)
		sample->flags |= URS_SAMPLE_RUNNABLE;
	else if (woken && woken < end && !(sample->flags & URS_SAMPLE_RUNNABLE))
		sample->runnable = (end - woken) * sample->count;
	wait->reported = end;
	urs_batch_add(finished, sample);
}

/* Frees @wait. */
static void finish(const struct urs_wait_tracker *tracker, struct wait *wait,
		   u64 time, u64 woken, struct urs_batch *finished)
{
	u64 end = urs_max(time, wait->certain);

	if (end > wait->reported && end - wait->start >= tracker->min_block)
		report(wait, wait->sample, end, woken, finished);
	else
		urs_unwound_sample_free(wait->sample);
	free(wait);
}

/* Keeps the part that is certain of a wait whose switch-in was lost. */
static void finish_without_end(const struct urs_wait_tracker *tracker,
			       struct wait *wait, struct urs_batch *finished)
{
	finished->counters.lost[URS_LOSS_OTHER]++;
	finish(tracker, wait, wait->certain, 0, finished);
}

static struct wait *begin_wait(struct urs_unwound_sample *sample)
{
	u64 start = sample->time - urs_min(sample->period, sample->time);
	struct wait *wait = urs_new(struct wait);

	*wait = (struct wait){ sample, start, start, sample->time };
	return wait;
}

static void add_switch(struct urs_wait_tracker *tracker,
		       const struct urs_switch *next,
		       struct urs_batch *finished)
{
	struct wait *wait = urs_map_get_pointer(&tracker->open, next->tid);

	switch (next->kind) {
	case URS_SWITCH_OUT:
		if (wait)
			finish_without_end(tracker, wait, finished);
		urs_map_set_pointer(&tracker->open, next->tid,
				    begin_wait(next->sample));
		break;
	case URS_SWITCH_IN:
		if (wait)
			finish(tracker, wait, next->time, next->woken,
			       finished);
		urs_map_remove(&tracker->open, next->tid);
		break;
	case URS_SWITCH_LOST:
		tracker->last_loss = next->time;
		break;
	}
}

/* A wait that is sampled at its end has the same time as its switch-in. */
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

/* After a loss, a wait that looks open may have ended. Then /proc decides. */
static bool still_waits(const struct urs_wait_tracker *tracker,
			const struct wait *wait)
{
	struct urs_task_status status;

	if (wait->certain >= tracker->last_loss)
		return true;
	return tracker->live &&
	       urs_task_status_read(wait->sample->tid, &status) &&
	       !strchr("RZX", status.state);
}

void urs_wait_tracker_split(struct urs_wait_tracker *tracker, u64 time,
			    struct urs_batch *finished)
{
	struct urs_ids gone = {};

	urs_map_for_each(slot, &tracker->open) {
		struct wait *wait = slot->pointer;

		if (time <= wait->certain ||
		    time - wait->start < tracker->min_block)
			continue;
		if (still_waits(tracker, wait)) {
			report(wait, urs_unwound_sample_copy(wait->sample),
			       time, 0, finished);
			wait->certain = time;
		} else if (!urs_host_process_of(slot->key)) {
			finish_without_end(tracker, wait, finished);
			*urs_vec_push(&gone.list) = slot->key;
		}
	}
	urs_vec_for_each(tid, &gone.list)
		urs_map_remove(&tracker->open, *tid);
	urs_vec_free(&gone.list);
}

void urs_wait_tracker_finish(struct urs_wait_tracker *tracker, u64 time,
			     struct urs_batch *finished)
{
	urs_map_for_each(slot, &tracker->open) {
		if (still_waits(tracker, slot->pointer))
			finish(tracker, slot->pointer, time, 0, finished);
		else
			finish_without_end(tracker, slot->pointer, finished);
	}
	urs_map_free(&tracker->open);
}
