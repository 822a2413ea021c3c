// SPDX-License-Identifier: GPL-2.0
#include "collect/collector.h"

#include "object/cache_scale.h"
#include "base/clock.h"
#include "base/error.h"
#include "collect/builder.h"
#include "collect/unnamed_runtimes.h"
#include "collect/unwind_thread.h"
#include "heap/tracker.h"

/* A live source needs room for seconds of samples while a debug file loads. */
#define LIVE_QUEUE_BYTES (32 * MIB)
#define FILE_QUEUE_BYTES (8 * MIB)
#define PREFETCH_DISTANCE 4
#define PREFETCH_LINES 8
#define RATE_INTERVAL (100 * NSEC_PER_MSEC)

struct urs_collector {
	struct urs_source *source;
	struct urs_batch_queue queue;
	struct urs_unwind_thread *unwind_thread;
	struct urs_cgroups *cgroups;
	struct urs_namer *namer;
	struct urs_builder *builder;
	struct urs_heap_tracker heap;
	struct urs_unnamed_runtimes unnamed;
	u64 time;
	u64 position;
	u64 counted; /* samples, for their rate */
	u64 counted_since;
	bool profile_is_new;
	bool ended;
};

int urs_collector_new(struct urs_source *source,
		      const struct urs_collect_options *options,
		      struct urs_collector **result)
{
	struct urs_collector *collector = urs_new(struct urs_collector);
	int error = urs_batch_queue_init(
		&collector->queue,
		source->info.live ? source->queue_size ?: LIVE_QUEUE_BYTES :
				    FILE_QUEUE_BYTES);

	collector->source = source;
	/* The cgroup ids in a file may belong to other cgroups by now. */
	collector->cgroups = source->info.live ? urs_cgroups_new() :
						 urs_cgroups_new_recorded();
	collector->time = source->start_time;
	collector->profile_is_new = true;
	if (!error)
		error = urs_unwind_thread_start(source, options,
						collector->cgroups,
						&collector->queue,
						&collector->unwind_thread);
	if (error) {
		urs_batch_queue_free(&collector->queue);
		urs_cgroups_free(collector->cgroups);
		free(collector);
		return error;
	}
	collector->namer = urs_namer_new(&source->info, options->no_inline,
					 options->jit_rate);
	collector->builder = urs_builder_new(&source->info, collector->namer,
					     collector->cgroups);
	*result = collector;
	return 0;
}

void urs_collector_free(struct urs_collector *collector)
{
	if (!collector)
		return;
	urs_source_stop(collector->source);
	while (!collector->ended) {
		struct urs_batch *batch =
			urs_batch_queue_take(&collector->queue, -1);

		collector->ended = batch && batch->last;
		urs_batch_free(batch);
	}
	urs_heap_tracker_free(&collector->heap);
	urs_unnamed_runtimes_finish(&collector->unnamed);
	urs_builder_free(collector->builder);
	urs_namer_free(collector->namer);
	urs_unwind_thread_free(collector->unwind_thread);
	urs_cgroups_free(collector->cgroups);
	urs_batch_queue_free(&collector->queue);
	free(collector);
}

int urs_collector_fd(const struct urs_collector *collector)
{
	return collector->queue.ready_fd;
}

static void measure_rate(struct urs_collector *collector,
			 const struct urs_batch *batch)
{
	u64 elapsed = batch->time - collector->counted_since;

	collector->counted += batch->samples.count;
	if (batch->time < collector->counted_since + RATE_INTERVAL)
		return;
	urs_cache_scale_for_rate(collector->counted * NSEC_PER_SEC / elapsed);
	collector->counted = 0;
	collector->counted_since = batch->time;
}

/* Another CPU has written it. The first lines hold the frames that are new. */
static void prefetch_sample(const struct urs_unwound_sample *sample)
{
	for (size_t line = 0; line < PREFETCH_LINES; line++)
		__builtin_prefetch((const u8 *)sample + line * URS_CACHE_LINE);
}

static void add_batch(struct urs_collector *collector,
		      struct urs_profile *profile, struct urs_batch *batch)
{
	size_t first = profile->samples.count;

	urs_vec_for_each(sample, &batch->samples) {
		u64 time = (*sample)->time;

		if (sample + PREFETCH_DISTANCE <= urs_vec_last(&batch->samples))
			prefetch_sample(sample[PREFETCH_DISTANCE]);
		if (!collector->source->info.live &&
		    (!profile->start_time || time < profile->start_time))
			profile->start_time = time;
		urs_builder_add(collector->builder, profile, *sample);
		/* The builder keeps the sample until it gets another. */
		if ((*sample)->allocation)
			urs_heap_tracker_allocate(&collector->heap,
						  (*sample)->allocation,
						  profile);
	}
	measure_rate(collector, batch);
	batch->samples.count = 0;
	urs_vec_for_each(freed, &batch->frees)
		urs_heap_tracker_release(&collector->heap, freed);
	if (batch->last)
		urs_heap_tracker_finish(&collector->heap, profile);
	else if (batch->time)
		urs_heap_tracker_end_round(&collector->heap, profile);
	urs_unnamed_runtimes_add(&collector->unnamed, profile, first);
	urs_vec_for_each(loss, &batch->losses)
		urs_builder_add_loss(collector->builder, profile, loss);
	urs_counters_add(&profile->counters, &batch->counters);
	collector->time = urs_max(collector->time, batch->time);
	collector->position = urs_max(collector->position, batch->position);
	profile->end_time = collector->time;
}

int urs_collector_step(struct urs_collector *collector,
		       struct urs_profile *profile, int timeout_ms)
{
	struct urs_batch *batch;
	int error;

	if (collector->profile_is_new) {
		urs_unnamed_runtimes_finish(&collector->unnamed);
		urs_builder_restart(collector->builder, profile);
		profile->start_time = profile->start_time ?: collector->time;
		collector->profile_is_new = false;
	}
	if (collector->ended)
		return 0;
	batch = urs_batch_queue_take(&collector->queue, timeout_ms);
	if (!batch)
		return 1;
	urs_namer_refresh(collector->namer, &batch->gone);
	add_batch(collector, profile, batch);
	collector->ended = batch->last;
	error = batch->error;
	if (error)
		urs_set_error("%s", batch->failure);
	urs_batch_free(batch);
	return error ?: !collector->ended;
}

void urs_collector_restart(struct urs_collector *collector)
{
	collector->profile_is_new = true;
}

void urs_collector_split_waits_at(struct urs_collector *collector, u64 time)
{
	urs_unwind_thread_split_waits_at(collector->unwind_thread, time);
}

double urs_collector_progress(const struct urs_collector *collector)
{
	u64 size = collector->source->info.size;

	return size ? (double)collector->position / (double)size : 0;
}
