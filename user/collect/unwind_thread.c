// SPDX-License-Identifier: GPL-2.0
#include "collect/unwind_thread.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/thread.h"
#include "collect/wait_tracker.h"
#include "collect/worker_pool.h"
#include "runtimes/runtimes.h"

#define THREADS_MAX 16
/* A live source leaves most CPUs to what it samples. */
#define CPUS_FOR_A_LIVE_THREAD 4
/* One thread unwinds this much in the time that it takes to wake another. */
#define BYTES_FOR_A_THREAD (256 * KIB)
/*
 * Small deltas can stand for deep stacks, so the frames of a whole round may
 * not fit in memory. A worker queues its samples early once it has this many.
 */
#define PART_BYTES_MAX (2 * MIB)

struct worker {
	struct urs_unwind_context context;
	struct urs_batch *part; /* its share of the round's batch */
	struct urs_switches switches;
};

struct urs_unwind_thread {
	struct urs_source *source;
	struct urs_batch_queue *queue;
	struct urs_processes *processes;
	struct urs_cgroups *cgroups;
	struct urs_wait_tracker waits;
	u64 split_time; /* or 0; any thread may set it */
	enum urs_engine engine;
	pthread_t id;
	bool started;

	struct urs_worker_pool *pool;
	u32 nr_workers;
	u32 nr_active; /* how many of them may be used so far */
	u64 last_time; /* of the round before */
	struct worker *workers;
	struct urs_round round;
	u32 next_partition;
};

static void fail_batch(struct urs_batch *batch, int error, const char *text)
{
	if (batch->error)
		return;
	batch->error = error;
	batch->failure = urs_strdup(text);
}

static void add_sample(struct urs_unwind_thread *thread, struct worker *worker,
		       const struct urs_record *record)
{
	const struct urs_event_info *event =
		&thread->source->info.events[record->sample.event];
	struct urs_unwound_sample *sample;

	if (!worker->context.unwinder)
		worker->context.unwinder =
			urs_unwinder_new(thread->engine, urs_runtimes);
	sample = urs_unwound_sample_new(&worker->context, record);
	if (sample->may_have_names)
		urs_source_hurry(thread->source);
	if (event->kind == URS_EVENT_OFF_CPU)
		urs_switches_add(&worker->switches, record, sample);
	else
		urs_batch_add(worker->part, sample);
}

static void add_loss(struct worker *worker, const struct urs_record *record)
{
	for (int loss = 0; loss < URS_LOSS_COUNT; loss++)
		worker->part->counters.lost[loss] += record->lost[loss];
	for (size_t i = 0; i < ARRAY_SIZE(record->lost_weights); i++)
		if (record->lost_weights[i].weight)
			*urs_vec_push(&worker->part->losses) =
				(struct urs_loss_report){
					record->time, record->cpu,
					record->lost_weights[i]
				};
	if (record->lost_switch_ins)
		urs_switches_add(&worker->switches, record, NULL);
}

static void add_record(struct urs_unwind_thread *thread, struct worker *worker,
		       const struct urs_record *record)
{
	struct urs_counters *counters = &worker->part->counters;

	counters->ring_bytes += record->size;
	switch (record->type) {
	case URS_RECORD_SAMPLE:
		add_sample(thread, worker, record);
		break;
	case URS_RECORD_SWITCH_IN:
	case URS_RECORD_WAKEUP:
		urs_switches_add(&worker->switches, record, NULL);
		break;
	case URS_RECORD_FREE:
		*urs_vec_push(&worker->part->frees) = record->freed;
		break;
	case URS_RECORD_LOST:
		add_loss(worker, record);
		break;
	case URS_RECORD_THROTTLE:
		counters->throttles += record->throttle.reason !=
				       URS_THROTTLE_RECOVERED;
		counters->throttle_reasons |= BIT_ULL(record->throttle.reason);
		break;
	}
}

static void read_partition(struct urs_unwind_thread *thread,
			   struct worker *worker, u32 partition)
{
	struct urs_record record;
	int found;

	while ((found = urs_source_next_record(thread->source, partition,
					       &record)) > 0) {
		add_record(thread, worker, &record);
		if (worker->part->bytes >= PART_BYTES_MAX) {
			struct urs_batch *early = urs_new(struct urs_batch);

			urs_batch_absorb(early, worker->part);
			urs_batch_queue_put(thread->queue, early);
		}
	}
	if (found < 0)
		fail_batch(worker->part, found, urs_error_text());
}

static void read_partitions(void *context, u32 index)
{
	struct urs_unwind_thread *thread = context;

	for (;;) {
		u32 partition = __atomic_fetch_add(&thread->next_partition, 1,
						   __ATOMIC_RELAXED);

		if (partition >= thread->round.nr_partitions)
			return;
		read_partition(thread, &thread->workers[index], partition);
	}
}

void urs_unwind_thread_split_waits_at(struct urs_unwind_thread *thread,
				      u64 time)
{
	__atomic_store_n(&thread->split_time, time, __ATOMIC_RELAXED);
}

static void split_waits_if_due(struct urs_unwind_thread *thread,
			       struct urs_batch *batch)
{
	u64 time = __atomic_load_n(&thread->split_time, __ATOMIC_RELAXED);

	if (!time || thread->round.time < time)
		return;
	/* Keeps a new time that has been set meanwhile. */
	__atomic_compare_exchange_n(&thread->split_time, &time, 0, false,
				    __ATOMIC_RELAXED, __ATOMIC_RELAXED);
	urs_wait_tracker_split(&thread->waits, thread->round.time, batch);
}

static void merge_parts(struct urs_unwind_thread *thread,
			struct urs_batch *batch)
{
	struct urs_switches switches = {};

	for (u32 i = 0; i < thread->nr_workers; i++) {
		struct worker *worker = &thread->workers[i];

		urs_batch_absorb(batch, worker->part);
		if (worker->part->error)
			fail_batch(batch, worker->part->error,
				   worker->part->failure);
		urs_vec_for_each(next, &worker->switches.list)
			*urs_vec_push(&switches.list) = *next;
		worker->switches.list.count = 0;
	}
	urs_wait_tracker_add(&thread->waits, &switches, batch);
	urs_vec_free(&switches.list);
	split_waits_if_due(thread, batch);
	urs_batch_sort(batch);
}

/*
 * Each worker fills caches of its own, which costs time and memory. A live source
 * gets one more only when a round takes over half the time that it covers.
 */
static void run_workers(struct urs_unwind_thread *thread)
{
	const struct urs_round *round = &thread->round;
	u32 wanted = urs_min(round->nr_partitions,
			     1 + round->bytes / BYTES_FOR_A_THREAD);
	u64 start = urs_clock_now();

	thread->next_partition = 0;
	urs_worker_pool_run(thread->pool, urs_min(wanted, thread->nr_active));
	if (wanted > thread->nr_active &&
	    thread->nr_active < thread->nr_workers &&
	    urs_clock_now() - start > (round->time - thread->last_time) / 2)
		thread->nr_active++;
	thread->last_time = round->time;
}

static void read_round(struct urs_unwind_thread *thread,
		       struct urs_batch *batch)
{
	struct urs_round *round = &thread->round;
	int more = urs_source_next_round(thread->source, round);

	if (more < 0)
		fail_batch(batch, more, urs_error_text());
	if (more > 0) {
		urs_processes_update(thread->processes, round, &batch->gone);
		urs_cgroups_update(thread->cgroups, round);
		run_workers(thread);
		merge_parts(thread, batch);
		batch->time = round->time;
		batch->position = round->position;
		batch->counters.lost_map_events += round->lost_changes;
	}
	batch->last = more <= 0 || batch->error;
}

static void *run(void *argument)
{
	struct urs_unwind_thread *thread = argument;
	bool last = false;

	/* A script may be over before a round of the usual length. */
	urs_source_hurry(thread->source);
	for (u64 time = 0; !last;) {
		struct urs_batch *batch = urs_new(struct urs_batch);

		read_round(thread, batch);
		time = urs_max(time, batch->time);
		last = batch->last;
		if (last && !batch->error && thread->source->stop_time)
			time = thread->source->stop_time;
		if (last)
			urs_wait_tracker_finish(&thread->waits, time, batch);
		urs_batch_queue_put(thread->queue, batch);
	}
	return NULL;
}

static u32 default_threads(const struct urs_source *source)
{
	u32 threads = urs_thread_cpus();

	if (source->info.live)
		threads /= CPUS_FOR_A_LIVE_THREAD;
	return urs_min(urs_max(threads, 1), THREADS_MAX);
}

int urs_unwind_thread_start(struct urs_source *source,
			    const struct urs_collect_options *options,
			    struct urs_cgroups *cgroups,
			    struct urs_batch_queue *queue,
			    struct urs_unwind_thread **result)
{
	struct urs_unwind_thread *thread = urs_new(struct urs_unwind_thread);
	int error;

	thread->source = source;
	thread->queue = queue;
	thread->cgroups = cgroups;
	thread->processes = urs_processes_new();
	thread->waits.min_block = options->min_block;
	thread->waits.live = source->info.live;
	thread->engine = options->engine;
	thread->nr_workers = options->threads ?: default_threads(source);
	thread->nr_active =
		source->info.live && !options->threads ? 1 : thread->nr_workers;
	thread->workers =
		urs_alloc(thread->nr_workers, sizeof(*thread->workers));
	for (u32 i = 0; i < thread->nr_workers; i++)
		thread->workers[i] = (struct worker){
			.context = { &source->info, thread->processes,
				     .runtimes = { urs_process_runtimes },
				     .feedback.source = source },
			.part = urs_new(struct urs_batch),
		};
	thread->pool = urs_worker_pool_new(thread->nr_workers, read_partitions,
					   thread);
	error = urs_thread_start(&thread->id, "urs-read", run, thread);
	thread->started = !error;
	if (error)
		urs_unwind_thread_free(thread);
	else
		*result = thread;
	return error;
}

void urs_unwind_thread_free(struct urs_unwind_thread *thread)
{
	struct urs_check_counts checks = {};

	if (!thread)
		return;
	if (thread->started)
		pthread_join(thread->id, NULL);
	urs_worker_pool_free(thread->pool);
	for (u32 i = 0; i < thread->nr_workers; i++) {
		struct worker *worker = &thread->workers[i];

		if (worker->context.unwinder) {
			struct urs_check_counts more =
				urs_unwinder_check_counts(
					worker->context.unwinder);

			checks.compared += more.compared;
			checks.different += more.different;
			urs_unwinder_free(worker->context.unwinder);
		}
		urs_runtime_unwinder_free(&worker->context.runtimes);
		urs_batch_free(worker->part);
		urs_vec_free(&worker->switches.list);
	}
	if (thread->engine == URS_ENGINE_CHECK)
		urs_report_check(checks);
	urs_processes_free(thread->processes);
	free(thread->workers);
	free(thread);
}
