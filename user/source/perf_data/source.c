// SPDX-License-Identifier: GPL-2.0
/*
 * A perf.data file as a source. The reader gives its records, the dispatcher
 * queues them, and each round decodes some of the entries that are ready.
 */
#include <errno.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/error.h"
#include "source/perf_data/decode.h"
#include "source/perf_data/parts.h"
#include "source/perf_data/types.h"
#include "source/recording.h"

#define PARTITION_RECORDS 32
#define ROUND_RECORDS 512
#define PREFETCHED_BYTES 768
/* A round is handed out early once this much data is buffered. */
#define ROUND_BYTES (4 * MIB)
/* Beyond these limits samples stop waiting: some files mark no passes. */
#define HELD_BYTES_MAX (1024 * MIB)
#define HELD_RECORDS_MAX (2 << 20)

struct partition {
	u32 next;
	struct urs_perf_scratch scratch;
	/* The wait that was given last, if its switch-in is still to come. */
	bool owes_switch_in;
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

/* The kernel's records that are read before the file's description is whole. */
struct preamble {
	URS_VEC(struct early_record {
		const struct perf_event_header *record;
		u64 time;
		size_t index;
	})
	records;
	bool has_sample;
	bool is_described;
};

static struct perf_data *perf_data_of(struct urs_source *source)
{
	return container_of(source, struct perf_data, recording.source);
}

/* Returns 1, 0 at the end or -errno. Damage ends a file, with a warning. */
static int read_record(struct perf_data *data, struct urs_perf_reader *reader,
		       const struct perf_event_header **record)
{
	int found = urs_perf_reader_next(reader, record);

	if (found != -EBADMSG)
		return found;
	found = urs_stream_check(reader->file);
	if (!found && !urs_source_is_stopping(&data->recording.source))
		urs_warn("%s: %s at byte %llu; showing what comes before",
			 reader->file->name, urs_error_text(),
			 reader->file->position);
	return found;
}

static int name_file(const struct perf_data *data, int error)
{
	return error ? urs_fail(error, "%s: %s", data->recording.name,
				urs_error_text()) :
		       0;
}

static int dispatch_next(struct perf_data *data)
{
	struct urs_perf_position position =
		urs_perf_reader_position(&data->reader);
	const struct perf_event_header *record;
	int found = read_record(data, &data->reader, &record);

	if (found <= 0) {
		data->ended = true;
		urs_perf_dispatch_end(&data->dispatcher, position);
		return found;
	}
	if (record->type >= URS_PERF_USER_FIRST)
		return name_file(data, urs_perf_dispatch_user(&data->dispatcher,
							      record));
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

/* The memory that the records since @first take. A mapped file takes none. */
static u64 bytes_held(const struct urs_perf_reader *reader,
		      struct urs_perf_position first)
{
	struct urs_perf_position last = urs_perf_reader_position(reader);

	return last.in_decompressed - first.in_decompressed +
	       (reader->file->mapping ? 0 : last.in_file - first.in_file);
}

static bool round_is_due(struct perf_data *data)
{
	struct urs_perf_dispatcher *dispatcher = &data->dispatcher;
	size_t ready = urs_perf_queue_ready(&dispatcher->queue);
	size_t count = urs_perf_queue_count(&dispatcher->queue);
	u64 held = bytes_held(&data->reader, first_needed(data));

	if (data->ended || ready >= ROUND_RECORDS ||
	    (ready && held >= ROUND_BYTES))
		return true;
	if (held < HELD_BYTES_MAX && count < HELD_RECORDS_MAX)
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
	partition->owes_switch_in = true;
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

	if (partition->owes_switch_in) {
		partition->owes_switch_in = false;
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

/* --overwrite writes the newest record first, and --threads marks no passes. */
static bool needs_sorting(const struct perf_data *data)
{
	urs_vec_for_each(layout, &data->header.events.layouts)
		if (layout->attr.write_backward)
			return true;
	return data->header.has_parts;
}

static u64 bytes_in_preamble(const struct perf_data *data)
{
	const struct urs_perf_position start = {};
	u64 bytes = bytes_held(&data->reader, start);

	urs_vec_for_each(part, &data->parts.list)
		bytes += bytes_held(&(*part)->reader, start);
	return bytes;
}

/*
 * perf describes the kernel and the running processes, and last the CPUs, before
 * the first sample. With --tail-synthesize it does so after the last.
 * Returns 1 once enough is read, 0 at the end of the file, or -errno.
 */
static int read_preamble(struct perf_data *data, struct urs_perf_reader *reader,
			 struct preamble *preamble)
{
	const struct perf_event_header *record;
	int found;

	while ((found = read_record(data, reader, &record)) > 0) {
		if (record->type >= URS_PERF_USER_FIRST) {
			int error = urs_perf_dispatch_user(&data->dispatcher,
							   record);

			if (error)
				return name_file(data, error);
		} else {
			struct early_record early = {
				record, .index = preamble->records.count
			};

			*urs_vec_push(&preamble->records) = early;
		}
		preamble->has_sample |= record->type == PERF_RECORD_SAMPLE;
		preamble->is_described |= record->type == URS_PERF_CPU_MAP;
		if (bytes_in_preamble(data) >= HELD_BYTES_MAX)
			return needs_sorting(data) ?
				       urs_fail(
					       -EFBIG,
					       "%s: is compressed or piped, and more than 1 GiB of it would have to be sorted in memory",
					       data->recording.name) :
				       1;
		if (preamble->has_sample && preamble->is_described &&
		    !needs_sorting(data))
			return 1;
	}
	return found;
}

static int compare_early(const void *left, const void *right)
{
	const struct early_record *a = left, *b = right;

	return urs_compare(a->time, b->time) ?: urs_compare(a->index, b->index);
}

static void dispatch_preamble(struct perf_data *data, struct preamble *preamble)
{
	const struct urs_perf_events *events = &data->header.events;

	urs_vec_for_each(layout, &events->layouts)
		data->dispatcher.has_waits |=
			urs_perf_events_is_off_cpu(events, layout);
	if (needs_sorting(data)) {
		urs_vec_for_each(early, &preamble->records) {
			const struct urs_perf_layout *layout =
				urs_perf_events_of_record(events,
							  early->record);

			if (layout)
				early->time = urs_perf_record_time(
					layout, early->record);
		}
		urs_vec_sort(&preamble->records, compare_early);
	}
	urs_vec_for_each(early, &preamble->records)
		urs_perf_dispatch(&data->dispatcher, early->record,
				  (struct urs_perf_position){});
	if (data->ended)
		urs_perf_dispatch_end(&data->dispatcher,
				      (struct urs_perf_position){});
}

static int read_start(struct perf_data *data, struct preamble *preamble)
{
	int result = read_preamble(data, &data->reader, preamble);

	data->ended = !result;
	if (data->ended && data->header.has_parts)
		result = name_file(data,
				   urs_perf_parts_open(data->recording.name,
						       &data->parts));
	urs_vec_for_each(part, &data->parts.list)
		result =
			result ?:
				 read_preamble(data, &(*part)->reader, preamble);
	if (result < 0)
		return result;
	if (!data->header.events.layouts.count)
		return urs_fail(-EINVAL, "%s: it names no event",
				data->recording.name);
	urs_perf_events_finish(&data->header.events, data->recording.name);
	dispatch_preamble(data, preamble);
	return 0;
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
	struct preamble preamble = {};

	info->name = "perf.data";
	info->kernel.recorded = true;
	info->kernel.seen_at = time_of_writing(&recording->stream);
	urs_perf_reader_init(&data->reader, &recording->stream,
			     data->header.data_end, data->header.unfinished);
	data->dispatcher.name = recording->name;
	data->dispatcher.header = &data->header;
	if (error)
		return name_file(data, error);
	if (data->header.lacks_features)
		urs_warn(
			"%s: its machine, event names and build IDs are at its end, too far for a pipe: give the file by name",
			recording->name);
	error = read_start(data, &preamble);
	data->dispatcher.opened = true;
	urs_vec_free(&preamble.records);
	return error;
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
