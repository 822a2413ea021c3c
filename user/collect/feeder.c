// SPDX-License-Identifier: GPL-2.0
#include "collect/feeder.h"

#include "base/error.h"
#include "base/thread.h"
#include "collect/waits.h"
#include "collect/worker_pool.h"

#define THREADS_MAX 16
/* A live source leaves most CPUs to what it samples. */
#define CPUS_FOR_A_LIVE_THREAD 4
/* Less than this is done before another thread has woken. */
#define BYTES_FOR_A_THREAD (256 * KIB)
/* Small deltas can stand for deep stacks, so a round may not fit in memory. */
#define PART_BYTES_MAX (2 * MIB)

struct worker {
	struct urs_tracer tracer;
	struct urs_batch *part;
	struct urs_traces switches; /* off-CPU samples and switch-ins */
};

struct urs_feeder {
	struct urs_source *source;
	struct urs_batch_queue *queue;
	struct urs_processes *processes;
	struct urs_cgroups *cgroups;
	struct urs_waits waits;
	enum urs_engine engine;
	pthread_t thread;
	bool started;

	struct urs_worker_pool *crew;
	u32 nr_workers;
	struct worker *workers;
	struct urs_round round;
	u32 next_lane;
};

static void fail_batch(struct urs_batch *batch, int error, const char *text)
{
	if (batch->error)
		return;
	batch->error = error;
	batch->failure = urs_strdup(text);
}

static void take_record(struct urs_feeder *feeder, struct worker *worker,
			const struct urs_record *record)
{
	struct urs_counters *counters = &worker->part->counters;
	struct urs_trace *trace;

	counters->ring_bytes += record->size;
	if (record->type == URS_RECORD_LOST) {
		for (int loss = 0; loss < URS_LOSS_COUNT; loss++)
			counters->lost[loss] += record->lost[loss];
		return;
	}
	if (record->type == URS_RECORD_THROTTLE) {
		counters->throttles += record->throttle.reason !=
				       URS_THROTTLE_RECOVERED;
		return;
	}
	if (!worker->tracer.unwinder)
		worker->tracer.unwinder = urs_unwinder_new(feeder->engine);
	trace = urs_trace_new(&worker->tracer, record);
	if (!trace->space || worker->tracer.info->events[trace->event].unit ==
				     URS_UNIT_OFF_CPU_NS)
		*urs_vec_push(&worker->switches.list) = trace;
	else
		urs_batch_add(worker->part, trace);
}

static void read_lane(struct urs_feeder *feeder, struct worker *worker,
		      u32 lane)
{
	struct urs_record record;
	int found;

	while ((found = urs_source_next_record(feeder->source, lane, &record)) >
	       0) {
		take_record(feeder, worker, &record);
		if (worker->part->bytes >= PART_BYTES_MAX) {
			struct urs_batch *early = urs_new(struct urs_batch);

			urs_batch_absorb(early, worker->part);
			urs_batch_queue_put(feeder->queue, early);
		}
	}
	if (found < 0)
		fail_batch(worker->part, found, urs_error_text());
}

static void read_lanes(void *context, u32 member)
{
	struct urs_feeder *feeder = context;

	for (;;) {
		u32 lane = __atomic_fetch_add(&feeder->next_lane, 1,
					      __ATOMIC_RELAXED);

		if (lane >= feeder->round.nr_lanes)
			return;
		read_lane(feeder, &feeder->workers[member], lane);
	}
}

static void gather(struct urs_feeder *feeder, struct urs_batch *batch)
{
	struct urs_traces switches = {};

	for (u32 i = 0; i < feeder->nr_workers; i++) {
		struct worker *worker = &feeder->workers[i];

		urs_batch_absorb(batch, worker->part);
		if (worker->part->error)
			fail_batch(batch, worker->part->error,
				   worker->part->failure);
		urs_vec_for_each(trace, &worker->switches.list)
			*urs_vec_push(&switches.list) = *trace;
		worker->switches.list.count = 0;
	}
	urs_traces_sort(&switches);
	urs_vec_for_each(trace, &switches.list)
		urs_waits_add(&feeder->waits, *trace, batch);
	urs_vec_free(&switches.list);
	urs_traces_sort(&batch->samples);
}

static void read_round(struct urs_feeder *feeder, struct urs_batch *batch)
{
	struct urs_round *round = &feeder->round;
	int more = urs_source_next_round(feeder->source, round);

	if (more < 0)
		fail_batch(batch, more, urs_error_text());
	if (more > 0) {
		urs_processes_update(feeder->processes, round, &batch->gone);
		if (feeder->cgroups)
			urs_cgroups_update(feeder->cgroups, round);
		feeder->next_lane = 0;
		urs_worker_pool_run(
			feeder->crew,
			urs_min(round->nr_lanes,
				1 + round->bytes / BYTES_FOR_A_THREAD));
		gather(feeder, batch);
		batch->time = round->time;
		batch->position = round->position;
		batch->counters.lost_map_events += round->lost_changes;
	}
	batch->last = more <= 0 || batch->error;
}

static void *feed(void *argument)
{
	struct urs_feeder *feeder = argument;
	bool last = false;

	for (u64 time = 0; !last;) {
		struct urs_batch *batch = urs_new(struct urs_batch);

		read_round(feeder, batch);
		time = urs_max(time, batch->time);
		last = batch->last;
		if (last)
			urs_waits_end_all(&feeder->waits, time, batch);
		urs_batch_queue_put(feeder->queue, batch);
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

int urs_feeder_start(struct urs_source *source,
		     const struct urs_collect_options *options,
		     struct urs_cgroups *cgroups, struct urs_batch_queue *queue,
		     struct urs_feeder **result)
{
	struct urs_feeder *feeder = urs_new(struct urs_feeder);
	int error;

	feeder->source = source;
	feeder->queue = queue;
	feeder->cgroups = cgroups;
	feeder->processes = urs_processes_new();
	feeder->waits.min_block = options->min_block;
	feeder->engine = options->engine;
	feeder->nr_workers = options->threads ?: default_threads(source);
	feeder->workers =
		urs_alloc(feeder->nr_workers, sizeof(*feeder->workers));
	for (u32 i = 0; i < feeder->nr_workers; i++)
		feeder->workers[i] = (struct worker){
			.tracer = { &source->info, feeder->processes },
			.part = urs_new(struct urs_batch),
		};
	feeder->crew =
		urs_worker_pool_new(feeder->nr_workers, read_lanes, feeder);
	error = urs_thread_start(&feeder->thread, "urs-read", feed, feeder);
	feeder->started = !error;
	if (error)
		urs_feeder_free(feeder);
	else
		*result = feeder;
	return error;
}

void urs_feeder_free(struct urs_feeder *feeder)
{
	struct urs_check_counts checks = {};

	if (!feeder)
		return;
	if (feeder->started)
		pthread_join(feeder->thread, NULL);
	urs_worker_pool_free(feeder->crew);
	for (u32 i = 0; i < feeder->nr_workers; i++) {
		struct worker *worker = &feeder->workers[i];

		if (worker->tracer.unwinder) {
			struct urs_check_counts more =
				urs_unwinder_check_counts(
					worker->tracer.unwinder);

			checks.compared += more.compared;
			checks.different += more.different;
			urs_unwinder_free(worker->tracer.unwinder);
		}
		urs_batch_free(worker->part);
		urs_vec_free(&worker->switches.list);
	}
	if (feeder->engine == URS_ENGINE_CHECK)
		urs_report_check(checks);
	urs_processes_free(feeder->processes);
	free(feeder->workers);
	free(feeder);
}
