// SPDX-License-Identifier: GPL-2.0
/*
 * A perf.data file as a source. perf copies each CPU's ring to the file in turn,
 * and ends each such pass with PERF_RECORD_FINISHED_ROUND. A record can be older
 * than those of the previous pass, but not of the one before that. So a sample
 * waits until the next pass has been read: by then all its mappings are known.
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
/* A round is handed out early once this much data is buffered. */
#define ROUND_BYTES (4 * MIB)
/* Beyond these limits samples stop waiting: some files mark no passes. */
#define PENDING_BYTES_MAX (48 * MIB)
#define PENDING_RECORDS_MAX 65536

struct pending {
	const struct perf_event_header *record;
	struct urs_perf_position position;
	u32 size; /* a copy, since reading it from the record is a cache miss */
};

/* The end of a pass: how many records were pending, and the newest time read. */
struct pass_end {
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
	struct pass_end last_pass;
	struct pass_end ready;
	size_t round_size; /* the current round is the first so many pending */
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

static void read_kernel_mapping(struct perf_data *data,
				const struct urs_change *change)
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
			read_kernel_mapping(data, &change);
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
		       struct urs_perf_position position)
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
			(struct pending){ record, position, record->size };
	else
		add_change(data, layout, record);
}

static void end_pass(struct perf_data *data)
{
	data->ready = data->last_pass;
	data->last_pass =
		(struct pass_end){ data->pending.count, data->newest };
}

/* A damaged file still gives the records before the damage. */
static void end_file(struct perf_data *data, int error)
{
	data->ended = true;
	end_pass(data);
	end_pass(data);
	if (error == -EBADMSG &&
	    !urs_source_is_stopping(&data->recording.source))
		urs_warn("%s: %s at byte %llu; showing what comes before",
			 data->recording.name, urs_error_text(),
			 data->recording.stream.position);
}

static int read_record(struct perf_data *data)
{
	struct urs_perf_position position =
		urs_perf_reader_position(&data->reader);
	const struct perf_event_header *record;
	int found = urs_perf_reader_next(&data->reader, &record);

	if (found <= 0)
		end_file(data, found);
	else if (record->type == URS_PERF_FINISHED_ROUND)
		end_pass(data);
	else if (record->type >= URS_PERF_USER_FIRST)
		return data->opened ?
			       0 :
			       urs_perf_header_add(&data->header, record);
	else if (data->header.layouts.count)
		add_record(data, record, position);
	return data->recording.stream.error;
}

/* The position of the oldest record that is still needed. */
static struct urs_perf_position first_needed(const struct perf_data *data)
{
	return data->pending.count ? data->pending.items[0].position :
				     urs_perf_reader_position(&data->reader);
}

static u64 bytes_held(const struct perf_data *data)
{
	struct urs_perf_position first = first_needed(data);
	struct urs_perf_position last = urs_perf_reader_position(&data->reader);

	return last.in_decompressed - first.in_decompressed +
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
		data->ready = (struct pass_end){ (data->pending.count + 1) / 2,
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

/* Prefetches a sample's fields, its innermost frames and its stack's size. */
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
	urs_perf_reader_init(&data->reader, &recording->stream, &data->header);
	/* A pipe's header records all come before the first sample. */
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
