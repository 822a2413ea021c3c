// SPDX-License-Identifier: GPL-2.0
/*
 * A perf.data file as a source. The reader gives its records, the dispatcher
 * queues them, and each round decodes some of the entries that are ready.
 */
#include <sys/stat.h>

#include "base/clock.h"
#include "base/error.h"
#include "source/perf_data/decode.h"
#include "source/perf_data/preamble.h"
#include "source/perf_data/types.h"
#include "source/recording.h"

#define PARTITION_RECORDS 32
#define ROUND_RECORDS 512
#define PREFETCHED_BYTES 768
/* A round is handed out early once this much data is buffered. */
#define ROUND_BYTES (4 * MIB)
/* Beyond this many, samples stop waiting: some files mark no passes. */
#define HELD_RECORDS_MAX (2 << 20)

struct partition {
	u32 next;
	struct urs_perf_scratch scratch;
	/* After a wait comes a switch-in with the same CPU, task and time. */
	bool switch_in_is_next;
	u32 cpu, pid, tid;
	u64 time;
};

struct perf_data {
	struct urs_recording recording;
	struct urs_perf_header header;
	struct urs_perf_reader reader;
	struct urs_perf_parts parts;
	struct urs_perf_dispatcher dispatcher;
	size_t round_size; /* the current round is the start of the queue */
	struct partition partitions[ROUND_RECORDS / PARTITION_RECORDS];
	bool ended;
};

static struct perf_data *perf_data_of(struct urs_source *source)
{
	return container_of(source, struct perf_data, recording.source);
}

static int dispatch_next(struct perf_data *data)
{
	struct urs_perf_position position =
		urs_perf_reader_position(&data->reader);
	const struct perf_event_header *record;
	int found = urs_perf_reader_next(&data->reader, &record);

	if (found <= 0) {
		data->ended = true;
		urs_perf_dispatch_end(&data->dispatcher, position);
		return found;
	}
	if (record->type >= URS_PERF_USER_FIRST)
		return urs_perf_dispatch_user(&data->dispatcher, record);
	urs_perf_dispatch(&data->dispatcher, record, position);
	return 0;
}

/* The position of the oldest record that is still needed. */
static struct urs_perf_position first_needed(const struct perf_data *data)
{
	const struct urs_perf_queue *queue = &data->dispatcher.queue;

	return urs_perf_queue_count(queue) ?
		       urs_perf_queue_at(queue, 0)->position :
		       urs_perf_reader_position(&data->reader);
}

static bool round_is_due(struct perf_data *data)
{
	struct urs_perf_dispatcher *dispatcher = &data->dispatcher;
	size_t ready = urs_perf_queue_ready(&dispatcher->queue);
	size_t count = urs_perf_queue_count(&dispatcher->queue);
	u64 held = urs_perf_reader_held(&data->reader, first_needed(data));

	if (data->ended || ready >= ROUND_RECORDS ||
	    (ready && held >= ROUND_BYTES))
		return true;
	if (held < URS_PERF_HELD_BYTES_MAX && count < HELD_RECORDS_MAX)
		return false;
	count = (count + 1) / 2;
	urs_perf_queue_force(&dispatcher->queue, count, dispatcher->newest);
	if (count)
		dispatcher->forced_until =
			urs_perf_queue_at(&dispatcher->queue, count - 1)->time;
	return true;
}

static void fill_round(struct perf_data *data, struct urs_round *round)
{
	struct urs_perf_dispatcher *dispatcher = &data->dispatcher;
	const struct urs_perf_queue *queue = &dispatcher->queue;

	data->round_size = urs_min(urs_perf_queue_ready(queue), ROUND_RECORDS);
	round->nr_partitions =
		(data->round_size + PARTITION_RECORDS - 1) / PARTITION_RECORDS;
	for (u32 i = 0; i < round->nr_partitions; i++)
		data->partitions[i].next = i * PARTITION_RECORDS;
	for (size_t i = 0; i < data->round_size; i++)
		round->bytes += urs_perf_queue_at(queue, i)->size;
	round->time = queue->ready.time;
	/* Deferred samples and totals of waits need mappings of long ago. */
	round->partial = data->round_size < urs_perf_queue_ready(queue) ||
			 dispatcher->has_waits || dispatcher->has_deferred;
	round->position = first_needed(data).in_file;
	urs_change_queue_release(&dispatcher->changes, NULL, NULL, round);
}

static int next_round(struct urs_source *source, struct urs_round *round)
{
	struct perf_data *data = perf_data_of(source);
	struct urs_perf_queue *queue = &data->dispatcher.queue;
	int error = urs_perf_parts_check(&data->parts);

	urs_perf_queue_drop(queue, data->round_size);
	data->round_size = 0;
	urs_perf_reader_release(&data->reader, first_needed(data));
	if ((data->ended && !urs_perf_queue_count(queue)) ||
	    urs_source_is_stopping(source))
		return error;
	while (!error && !round_is_due(data))
		error = dispatch_next(data);
	if (error)
		return error;
	fill_round(data, round);
	return 1;
}

/* Prefetches a sample's fields, its innermost frames and its stack's size. */
static void prefetch_record(const struct urs_perf_entry *entry)
{
	const char *start = (const char *)entry->record;

	for (size_t at = 0; at < PREFETCHED_BYTES; at += URS_CACHE_LINE)
		__builtin_prefetch(start + at);
	__builtin_prefetch(start + entry->size - 2 * sizeof(u64));
}

/* perf's waits have ended, but the collector expects a switch-in to say so. */
static void expect_switch_in(const struct urs_source *source,
			     const struct urs_record *record,
			     struct partition *partition)
{
	if (record->type != URS_RECORD_SAMPLE ||
	    source->info.events[record->sample.event].kind != URS_EVENT_OFF_CPU)
		return;
	partition->switch_in_is_next = true;
	partition->cpu = record->cpu;
	partition->pid = record->pid;
	partition->tid = record->tid;
	partition->time = record->time;
}

static int next_record(struct urs_source *source, u32 index,
		       struct urs_record *record)
{
	struct perf_data *data = perf_data_of(source);
	const struct urs_perf_queue *queue = &data->dispatcher.queue;
	struct partition *partition = &data->partitions[index];
	size_t end =
		urs_min((index + 1ULL) * PARTITION_RECORDS, data->round_size);

	if (partition->switch_in_is_next) {
		partition->switch_in_is_next = false;
		*record = (struct urs_record){ .type = URS_RECORD_SWITCH_IN,
					       .cpu = partition->cpu,
					       .pid = partition->pid,
					       .tid = partition->tid,
					       .time = partition->time };
		return 1;
	}
	while (partition->next < end) {
		const struct urs_perf_entry *entry =
			urs_perf_queue_at(queue, partition->next++);

		if (partition->next + 1 < end)
			prefetch_record(entry + 2);
		if (!urs_perf_decode(&data->dispatcher, entry,
				     &partition->scratch, record)) {
			expect_switch_in(source, record, partition);
			return 1;
		}
		if (!urs_stream_check(&data->recording.stream))
			urs_perf_warn(&data->dispatcher,
				      URS_PERF_WARN_MALFORMED);
	}
	return 0;
}

static void free_source(struct urs_source *source)
{
	struct perf_data *data = perf_data_of(source);

	for (size_t i = 0; i < ARRAY_SIZE(data->partitions); i++)
		urs_vec_free(&data->partitions[i].scratch.addresses);
	urs_perf_dispatcher_free(&data->dispatcher);
	urs_perf_parts_free(&data->parts);
	urs_perf_reader_free(&data->reader);
	urs_perf_header_free(&data->header);
	urs_recording_free(&data->recording);
}

/* A binary that changed after this time is not the one that was recorded. */
static u64 time_of_writing(const struct urs_stream *stream)
{
	struct stat status;

	if (!stream->mapping || fstat(stream->fd, &status))
		return 0;
	return status.st_mtim.tv_sec * NSEC_PER_SEC + status.st_mtim.tv_nsec;
}

static int open_perf_data(struct urs_recording *recording)
{
	struct perf_data *data = perf_data_of(&recording->source);
	struct urs_source_info *info = &recording->source.info;
	int error =
		urs_perf_header_read(&data->header, &recording->stream, info);

	info->name = "perf.data";
	info->kernel.recorded = true;
	info->kernel.seen_at = time_of_writing(&recording->stream);
	urs_perf_reader_init(&data->reader, &recording->stream,
			     data->header.data_end, data->header.unfinished);
	data->dispatcher.name = recording->name;
	data->dispatcher.header = &data->header;
	if (error)
		return urs_fail(error, "%s: %s", recording->name,
				urs_error_text());
	if (data->header.lacks_features)
		urs_warn(
			"%s: its machine, event names and build IDs are at its end, too far for a pipe: give the file by name",
			recording->name);
	error = urs_perf_read_preamble(&data->dispatcher, &data->reader,
				       &data->parts);
	data->ended = error <= 0;
	return data->ended ? error : 0;
}

static const struct urs_source_ops perf_data_ops = {
	.next_round = next_round,
	.next_record = next_record,
	.free = free_source,
};

const struct urs_recording_format urs_perf_data_format = {
	urs_perf_header_recognises, sizeof(struct perf_data), &perf_data_ops,
	open_perf_data
};
