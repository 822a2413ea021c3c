// SPDX-License-Identifier: GPL-2.0
/*
 * A perf.data file as a source. perf writes each CPU's ring in turn and marks
 * the end of each such pass. No record is older than any of the pass before the
 * last, so a sample can go out once the pass after its own has been read.
 */
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"
#include "source/perf_data/reader.h"
#include "source/recording.h"
#include "source/tracking/change_queue.h"

#define LANE_RECORDS 32
#define ROUND_RECORDS 512
#define PREFETCHED_BYTES 768
/* What a pipe or the decompressor may hold before a round is due ... */
#define ROUND_BYTES (4 * MIB)
/* ... and before the rule above gives way, as in a file that marks no passes. */
#define PENDING_BYTES_MAX (48 * MIB)
#define PENDING_RECORDS_MAX 65536

struct pending {
	const struct perf_event_header *record;
	struct urs_perf_place place;
	u32 size; /* the record itself is no longer in the cache */
};

/* The pending records up to some point, and the newest time among all read. */
struct mark {
	size_t count;
	u64 time;
};

struct perf_data {
	struct urs_recording recording;
	struct urs_perf_header header;
	struct urs_perf_reader reader;
	struct urs_change_queue changes;
	URS_VEC(struct pending) pending;
	u64 newest;
	struct mark last_pass;
	struct mark ready;
	size_t round_size; /* the first so many pending records are the round's */
	u32 lane_next[ROUND_RECORDS / LANE_RECORDS];
	bool opened;
	bool ended;
	bool warned;
};

static struct perf_data *perf_data_of(struct urs_source *source)
{
	return container_of(source, struct perf_data, recording.source);
}

static void warn_malformed(struct perf_data *data)
{
	if (!__atomic_exchange_n(&data->warned, true, __ATOMIC_RELAXED))
		urs_warn("%s: malformed records are left out",
			 data->recording.name);
}

static void note_kernel(struct perf_data *data, const struct urs_change *change)
{
	struct urs_kernel_ref *kernel = &data->recording.source.info.kernel;
	const struct urs_file_ref *file = &change->map.file;

	if (data->opened || !urs_text_starts_with(file->path, URS_KERNEL_FILE))
		return;
	snprintf(kernel->anchor_name, sizeof(kernel->anchor_name), "%s",
		 file->path + strlen(URS_KERNEL_FILE));
	kernel->anchor_address = change->map.offset;
	if (file->build_id.size)
		kernel->build_id = file->build_id;
}

static void add_change(struct perf_data *data,
		       const struct urs_perf_layout *layout,
		       const struct perf_event_header *record)
{
	u16 mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct urs_change change;
	int found = urs_perf_parse_change(layout, record, &change);

	if (found < 0)
		warn_malformed(data);
	if (found <= 0)
		return;
	if (change.type == URS_CHANGE_MAP) {
		if (change.pid == URS_PERF_KERNEL_PID)
			note_kernel(data, &change);
		if (mode != PERF_RECORD_MISC_USER)
			return;
		urs_perf_header_identify(&data->header, &change.map.file);
		change.map.file.pid = 0;
		change.map.file.seen_at =
			data->recording.source.info.kernel.seen_at;
	}
	urs_change_queue_add(&data->changes, &change);
}

static void add_record(struct perf_data *data,
		       const struct perf_event_header *record,
		       struct urs_perf_place place)
{
	const struct urs_perf_layout *layout =
		urs_perf_header_layout(&data->header, record);

	if (record->size % 8) {
		warn_malformed(data);
		return;
	}
	data->newest =
		urs_max(data->newest, urs_perf_record_time(layout, record));
	if (record->type == PERF_RECORD_SAMPLE ||
	    record->type == PERF_RECORD_LOST ||
	    record->type == PERF_RECORD_LOST_SAMPLES ||
	    record->type == PERF_RECORD_THROTTLE)
		*urs_vec_push(&data->pending) =
			(struct pending){ record, place, record->size };
	else
		add_change(data, layout, record);
}

static void end_pass(struct perf_data *data)
{
	data->ready = data->last_pass;
	data->last_pass = (struct mark){ data->pending.count, data->newest };
}

static void end_file(struct perf_data *data)
{
	data->ended = true;
	end_pass(data);
	end_pass(data);
	if (data->reader.fault &&
	    !urs_source_is_stopping(&data->recording.source))
		urs_warn("%s: %s at byte %llu; showing what comes before",
			 data->recording.name, data->reader.fault,
			 data->recording.stream.position);
}

static int read_record(struct perf_data *data)
{
	struct urs_perf_place place = urs_perf_reader_place(&data->reader);
	const struct perf_event_header *record =
		urs_perf_reader_next(&data->reader);

	if (!record)
		end_file(data);
	else if (record->type == URS_PERF_FINISHED_ROUND)
		end_pass(data);
	else if (record->type >= URS_PERF_USER_FIRST)
		return data->opened ?
			       0 :
			       urs_perf_header_add(&data->header, record);
	else if (data->header.layouts.count)
		add_record(data, record, place);
	return data->recording.stream.error;
}

/* Where the oldest record that is still needed lies. */
static struct urs_perf_place first_needed(const struct perf_data *data)
{
	return data->pending.count ? data->pending.items[0].place :
				     urs_perf_reader_place(&data->reader);
}

static u64 bytes_held(const struct perf_data *data)
{
	struct urs_perf_place first = first_needed(data);
	struct urs_perf_place last = urs_perf_reader_place(&data->reader);

	return last.in_unpacked - first.in_unpacked +
	       (data->recording.stream.mapping ? 0 :
						 last.in_file - first.in_file);
}

static bool round_is_due(struct perf_data *data)
{
	u64 held = bytes_held(data);

	if (data->ended || data->ready.count >= ROUND_RECORDS ||
	    (data->ready.count && held >= ROUND_BYTES))
		return true;
	if (held >= PENDING_BYTES_MAX ||
	    data->pending.count >= PENDING_RECORDS_MAX) {
		data->ready = (struct mark){ (data->pending.count + 1) / 2,
					     data->newest };
		data->last_pass.count =
			urs_max(data->last_pass.count, data->ready.count);
		return true;
	}
	return false;
}

static void drop_round(struct perf_data *data)
{
	urs_vec_remove(&data->pending, 0, data->round_size);
	data->ready.count -= data->round_size;
	data->last_pass.count -= data->round_size;
	data->round_size = 0;
	urs_perf_reader_release(&data->reader, first_needed(data));
}

static int next_round(struct urs_source *source, struct urs_round *round)
{
	struct perf_data *data = perf_data_of(source);

	drop_round(data);
	if ((data->ended && !data->pending.count) ||
	    urs_source_is_stopping(source))
		return 0;
	while (!round_is_due(data)) {
		int error = read_record(data);

		if (error)
			return error;
	}
	data->round_size = urs_min(data->ready.count, ROUND_RECORDS);
	round->nr_lanes = (data->round_size + LANE_RECORDS - 1) / LANE_RECORDS;
	for (u32 lane = 0; lane < round->nr_lanes; lane++)
		data->lane_next[lane] = lane * LANE_RECORDS;
	for (size_t i = 0; i < data->round_size; i++)
		round->bytes += data->pending.items[i].size;
	round->time = data->ready.time;
	round->partial = data->round_size < data->ready.count;
	round->position = first_needed(data).in_file;
	urs_change_queue_release(&data->changes, NULL, NULL, round);
	return 1;
}

/* A record's fields and innermost frames, and its stack's size at its end. */
static void prefetch_record(const struct pending *pending)
{
	const char *start = (const char *)pending->record;

	for (size_t at = 0; at < PREFETCHED_BYTES; at += URS_CACHE_LINE)
		__builtin_prefetch(start + at);
	__builtin_prefetch(start + pending->size - 2 * sizeof(u64));
}

static int next_record(struct urs_source *source, u32 lane,
		       struct urs_record *record)
{
	struct perf_data *data = perf_data_of(source);
	size_t end = urs_min((lane + 1ULL) * LANE_RECORDS, data->round_size);

	while (data->lane_next[lane] < end) {
		const struct perf_event_header *raw =
			data->pending.items[data->lane_next[lane]++].record;
		const struct urs_perf_layout *layout =
			urs_perf_header_layout(&data->header, raw);
		int found;

		if (data->lane_next[lane] + 1 < end)
			prefetch_record(
				&data->pending.items[data->lane_next[lane] + 1]);
		found = urs_perf_parse_record(layout, raw, record);
		if (found < 0)
			warn_malformed(data);
		else if (found && (record->type != URS_RECORD_SAMPLE ||
				   layout->event < source->info.nr_events))
			return 1;
	}
	return 0;
}

static void free_source(struct urs_source *source)
{
	struct perf_data *data = perf_data_of(source);

	urs_perf_reader_free(&data->reader);
	urs_perf_header_free(&data->header);
	urs_change_queue_free(&data->changes);
	urs_vec_free(&data->pending);
	urs_recording_free(&data->recording);
}

/* No file that changed after the recording was written can be a part of it. */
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
	urs_perf_reader_init(&data->reader, &recording->stream, &data->header);
	/* All that describes the recording comes before its first sample. */
	while (!error && !data->ended && !data->pending.count)
		error = read_record(data);
	data->opened = true;
	if (!error && !data->header.layouts.count)
		error = urs_fail(-EINVAL, "it names no event");
	if (error && error != recording->stream.error)
		urs_set_error("%s: %s", recording->name, urs_error_text());
	return error;
}

static const struct urs_source_ops perf_data_ops = { next_round, next_record,
						     free_source };

const struct urs_recording_format urs_perf_data_format = {
	urs_perf_header_recognises, sizeof(struct perf_data), &perf_data_ops,
	open_perf_data
};
