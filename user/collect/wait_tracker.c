// SPDX-License-Identifier: GPL-2.0
#include "collect/wait_tracker.h"

#include "base/clock.h"
#include "source/host.h"

/* The module samples a wait that stays open within about five seconds. */
#define WAKER_LIFETIME (10 * NSEC_PER_SEC)

struct wait {
	struct urs_unwound_sample *sample;
	u64 start;
	u64 reported; /* the part before this time has been finished */
	u64 certain; /* the thread was still waiting at this time */
};

void urs_switches_add(struct urs_switches *switches,
		      const struct urs_record *record,
		      struct urs_unwound_sample *sample)
{
	struct urs_switch next = { URS_SWITCH_LOST, record->tid,
				   record->time,    switches->list.count,
				   record->cpu,	    sample };

	if (sample) {
		next.kind = record->sample.is_waker ? URS_SWITCH_WAKEUP :
						      URS_SWITCH_OUT;
	} else if (record->type == URS_RECORD_WAKEUP) {
		next.kind = URS_SWITCH_WAKEUP;
		next.waker_time = record->waker_time;
	} else if (record->type == URS_RECORD_SWITCH_IN) {
		next.kind = URS_SWITCH_IN;
		next.woken = record->woken;
		next.blocked_count = record->blocked_count;
		next.delay = record->delay;
	}
	*urs_vec_push(&switches->list) = next;
}

/*
 * Takes over @sample, and makes it the unreported part of @wait up to @end. @in is
 * the switch-in that has ended the wait, or NULL.
 */
static void report(struct wait *wait, struct urs_unwound_sample *sample,
		   u64 end, const struct urs_switch *in,
		   struct urs_batch *finished)
{
	u64 woken = in ? in->woken : 0;

	sample->time = wait->reported;
	sample->period = (end - sample->time) * sample->count;
	if (wait->reported > wait->start)
		sample->flags |= URS_SAMPLE_CONTINUED;
	if (!in)
		sample->flags |= URS_SAMPLE_UNFINISHED;
	if (woken && woken <= sample->time)
		sample->flags |= URS_SAMPLE_RUNNABLE;
	if (sample->flags & URS_SAMPLE_RUNNABLE) {
		urs_unwound_sample_free(sample->waker);
		sample->waker = NULL;
	} else if (woken) {
		sample->runnable = (end - urs_min(woken, end)) * sample->count;
		sample->blocked_count = urs_min(
			in->blocked_count, UINT32_MAX / (sample->count ?: 1));
	}
	wait->reported = end;
	urs_batch_add(finished, sample);
}

/* Frees @wait. */
static void finish(const struct urs_wait_tracker *tracker, struct wait *wait,
		   u64 time, const struct urs_switch *in,
		   struct urs_batch *finished)
{
	u64 end = urs_max(time, wait->certain);

	if (end > wait->reported && end - wait->start >= tracker->min_block)
		report(wait, wait->sample, end, in, finished);
	else
		urs_unwound_sample_free(wait->sample);
	free(wait);
}

/* Keeps the part that is certain of a wait whose switch-in was lost. */
static void finish_without_end(const struct urs_wait_tracker *tracker,
			       struct wait *wait, struct urs_batch *finished)
{
	finished->counters.lost[URS_LOSS_OTHER]++;
	finish(tracker, wait, wait->certain, NULL, finished);
}

/* Frees the sample that @map has for @key, and puts @sample there, or nothing. */
static void replace_sample(struct urs_map *map, u64 key,
			   struct urs_unwound_sample *sample)
{
	urs_unwound_sample_free(urs_map_get_pointer(map, key));
	urs_map_set_pointer(map, key, sample);
}

static void free_samples(struct urs_map *map)
{
	urs_map_for_each(slot, map)
		urs_unwound_sample_free(slot->pointer);
	urs_map_free(map);
}

static void add_wakeup(struct urs_wait_tracker *tracker,
		       const struct urs_switch *next)
{
	struct urs_unwound_sample *waker =
		urs_map_get_pointer(&tracker->last_wakers, next->cpu);

	if (next->sample) {
		replace_sample(&tracker->last_wakers, next->cpu, next->sample);
	} else if (waker && waker->time == next->waker_time) {
		waker = urs_unwound_sample_copy(waker);
		waker->time = next->time;
		replace_sample(&tracker->wakers, next->tid, waker);
	}
}

/* Returns the waker of the wait that @in ends, or NULL. */
static struct urs_unwound_sample *take_waker(struct urs_wait_tracker *tracker,
					     const struct urs_switch *in)
{
	struct urs_unwound_sample *waker =
		urs_map_get_pointer(&tracker->wakers, in->tid);

	if (!waker || waker->time != in->woken)
		return NULL;
	urs_map_remove(&tracker->wakers, in->tid);
	return waker;
}

static void expire_wakers(struct urs_wait_tracker *tracker, u64 now)
{
	struct urs_ids old = {};

	if (now < tracker->next_expiry)
		return;
	tracker->next_expiry = now + WAKER_LIFETIME;
	urs_map_for_each(slot, &tracker->wakers) {
		const struct urs_unwound_sample *waker = slot->pointer;

		if (waker->time + WAKER_LIFETIME < now &&
		    !urs_map_get_pointer(&tracker->open, slot->key))
			*urs_vec_push(&old.list) = slot->key;
	}
	urs_vec_for_each(tid, &old.list)
		replace_sample(&tracker->wakers, *tid, NULL);
	urs_vec_free(&old.list);
}

static struct wait *begin_wait(struct urs_unwound_sample *sample)
{
	u64 start = sample->time - urs_min(sample->period, sample->time);
	struct wait *wait = urs_new(struct wait);

	*wait = (struct wait){ sample, start, start, sample->time };
	return wait;
}

/* A shared ring can give a wait's records a later time than that of its end. */
static void move_back(struct wait *wait, u64 end)
{
	wait->start = end - urs_min(wait->sample->period, end);
	wait->reported = wait->start;
	wait->certain = end;
}

static void add_switch(struct urs_wait_tracker *tracker,
		       const struct urs_switch *next,
		       struct urs_batch *finished)
{
	struct wait *wait = urs_map_get_pointer(&tracker->open, next->tid);

	switch (next->kind) {
	case URS_SWITCH_WAKEUP:
		add_wakeup(tracker, next);
		break;
	case URS_SWITCH_OUT:
		if (wait)
			finish_without_end(tracker, wait, finished);
		urs_map_set_pointer(&tracker->open, next->tid,
				    begin_wait(next->sample));
		break;
	case URS_SWITCH_IN:
		if (!wait)
			break;
		wait->sample->waker = take_waker(tracker, next);
		if (next->delay && wait->reported == wait->start)
			move_back(wait, next->time - next->delay);
		finish(tracker, wait, next->time - next->delay, next, finished);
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

	return urs_compare(a->time, b->time)	     ?:
		       urs_compare(a->kind, b->kind) ?:
		       urs_compare(a->order, b->order);
}

void urs_wait_tracker_add(struct urs_wait_tracker *tracker,
			  struct urs_switches *switches,
			  struct urs_batch *finished)
{
	urs_vec_sort(&switches->list, compare_switches);
	urs_vec_for_each(next, &switches->list)
		add_switch(tracker, next, finished);
	if (switches->list.count)
		expire_wakers(tracker, urs_vec_last(&switches->list)->time);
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
			       time, NULL, finished);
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
			finish(tracker, slot->pointer, time, NULL, finished);
		else
			finish_without_end(tracker, slot->pointer, finished);
	}
	urs_map_free(&tracker->open);
	free_samples(&tracker->last_wakers);
	free_samples(&tracker->wakers);
}
