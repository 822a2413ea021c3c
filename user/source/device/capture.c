// SPDX-License-Identifier: GPL-2.0
/*
 * A raw capture: the bytes that read() gave from the device. It holds no
 * mappings, so it is unwound against the processes that still run.
 */
#include <errno.h>
#include <stddef.h>

#include "base/error.h"
#include "base/map.h"
#include "source/device/record.h"
#include "source/host.h"
#include "source/recording.h"
#include "source/tracking/proc_scan.h"

#define ROUND_RECORDS 1024
#define ROUND_BYTES (4 * MIB)
#define INFO_SIZE_MAX 4096
#define CPUS_MAX 8192

struct capture {
	struct urs_recording recording;
	struct uregsample_info session;
	struct urs_change_queue changes;
	struct urs_map parsers; /* by CPU */
	struct urs_map names; /* of the processes seen, as they are now, by pid */
	URS_VEC(const struct uregsample_header *) records;
	size_t next;
	bool ended;
	bool warned;
};

static struct capture *capture_of(struct urs_source *source)
{
	return container_of(source, struct capture, recording.source);
}

static bool recognises(const u8 *start, size_t size)
{
	struct uregsample_header header;

	if (size < sizeof(header))
		return false;
	memcpy(&header, start, sizeof(header));
	return header.type == UREGSAMPLE_RECORD_INFO && !header.cpu &&
	       header.size % 8 == 0 && header.size <= INFO_SIZE_MAX &&
	       header.size >
		       offsetof(struct uregsample_info_record, info.magic);
}

static const struct uregsample_header *take_record(struct capture *capture)
{
	struct urs_stream *stream = &capture->recording.stream;
	const struct uregsample_header *header =
		urs_stream_peek(stream, sizeof(*header));

	if (header && (header->size < sizeof(*header) || header->size % 8 ||
		       header->size > UREGSAMPLE_MAX_RECORD_SIZE ||
		       header->cpu >= CPUS_MAX)) {
		urs_warn("%s: damaged at byte %llu; the rest is left out",
			 capture->recording.name, stream->position);
		return NULL;
	}
	header = header ? urs_stream_peek(stream, header->size) : NULL;
	if (header)
		urs_stream_skip(stream, header->size);
	else if (urs_stream_available(stream) &&
		 !urs_source_is_stopping(&capture->recording.source))
		urs_warn(
			"%s: cut short within a record; its last %llu bytes are left out",
			capture->recording.name, urs_stream_available(stream));
	return header;
}

/* The mappings count from the process's start, in case the pid was reused. */
static void scan_new_process(struct capture *capture, u32 pid)
{
	char *name;
	u64 start;

	if (!pid || urs_map_get(&capture->names, pid))
		return;
	name = urs_alloc(URS_COMM_SIZE, 1);
	urs_map_set_pointer(&capture->names, pid, name);
	start = urs_proc_start_time(pid);
	if (start && urs_proc_comm(pid, pid, name))
		urs_proc_scan(pid, start, &capture->changes);
}

/* A process that has been renamed since the sample has probably called exec. */
static void skip_unwinding_if_renamed(const struct capture *capture,
				      struct urs_record *record)
{
	const char *name = urs_map_get_pointer(&capture->names, record->tid);

	if (name && record->sample.no_user == URS_END_ROOT &&
	    strcmp(name, record->sample.comm) != 0)
		record->sample.no_user = URS_END_NO_MAPPING;
}

static int next_round(struct urs_source *source, struct urs_round *round)
{
	struct capture *capture = capture_of(source);
	struct urs_stream *stream = &capture->recording.stream;

	if (capture->ended || urs_source_is_stopping(source))
		return stream->error;
	urs_stream_release(stream, stream->position);
	capture->records.count = 0;
	capture->next = 0;
	do {
		const struct uregsample_header *header = take_record(capture);

		capture->ended = !header;
		if (!header)
			break;
		*urs_vec_push(&capture->records) = header;
		round->bytes += header->size;
		round->time = urs_max(round->time, header->time);
		if (header->type == UREGSAMPLE_RECORD_SAMPLE &&
		    header->size >= sizeof(struct uregsample_sample))
			scan_new_process(
				capture,
				((const struct uregsample_sample *)header)->pid);
	} while (capture->records.count < ROUND_RECORDS &&
		 round->bytes < ROUND_BYTES && urs_stream_available(stream));
	urs_change_queue_release(&capture->changes, NULL, NULL, round);
	round->nr_partitions = 1;
	round->position = stream->position;
	return 1;
}

static struct urs_ring_parser *parser_of(struct capture *capture, u16 cpu)
{
	struct urs_ring_parser *parser =
		urs_map_get_pointer(&capture->parsers, cpu);

	if (!parser) {
		parser = urs_ring_parser_new(&capture->session, 0);
		urs_map_set_pointer(&capture->parsers, cpu, parser);
	}
	return parser;
}

static bool has_known_events(const struct urs_record *record, u32 nr_events)
{
	switch (record->type) {
	case URS_RECORD_SAMPLE:
		return record->sample.event < nr_events;
	case URS_RECORD_THROTTLE:
		return record->throttle.event < nr_events;
	case URS_RECORD_LOST:
		for (size_t i = 0; i < ARRAY_SIZE(record->lost_weights); i++)
			if (record->lost_weights[i].weight &&
			    record->lost_weights[i].event >= nr_events)
				return false;
		return true;
	case URS_RECORD_FREE:
		return false;
	default:
		return true;
	}
}

static int next_record(struct urs_source *source, u32 partition,
		       struct urs_record *record)
{
	struct capture *capture = capture_of(source);

	while (capture->next < capture->records.count) {
		const struct uregsample_header *header =
			capture->records.items[capture->next++];
		int found = urs_ring_parse(parser_of(capture, header->cpu),
					   header, record);

		if (found > 0 &&
		    !has_known_events(record, source->info.nr_events))
			found = -EBADMSG;
		if (found > 0 && record->type == URS_RECORD_SAMPLE)
			skip_unwinding_if_renamed(capture, record);
		if (found > 0)
			return 1;
		if (found < 0 && !capture->warned)
			urs_warn("%s: malformed records are left out",
				 capture->recording.name);
		capture->warned |= found < 0;
	}
	return 0;
}

static void free_source(struct urs_source *source)
{
	struct capture *capture = capture_of(source);

	urs_map_for_each(slot, &capture->parsers)
		urs_ring_parser_free(slot->pointer);
	urs_map_free(&capture->parsers);
	urs_map_for_each(slot, &capture->names)
		free(slot->pointer);
	urs_map_free(&capture->names);
	urs_change_queue_free(&capture->changes);
	urs_vec_free(&capture->records);
	urs_recording_free(&capture->recording);
}

static int open_capture(struct urs_recording *recording)
{
	struct capture *capture = capture_of(&recording->source);
	const struct uregsample_header *header =
		urs_stream_peek(&recording->stream, sizeof(*header));

	header = header ? urs_stream_peek(&recording->stream, header->size) :
			  NULL;
	if (!header)
		return urs_fail(-EINVAL,
				"%s: cut short within its first record",
				recording->name);
	urs_stream_skip(&recording->stream, header->size);
	memcpy(&capture->session, header + 1,
	       urs_min(header->size - sizeof(*header),
		       sizeof(capture->session)));
	if (capture->session.magic != UREGSAMPLE_MAGIC)
		return urs_fail(-EINVAL, "%s: not a raw capture",
				recording->name);
	if (capture->session.event == UREGSAMPLE_EVENT_HEAP)
		return urs_fail(
			-EINVAL,
			"%s: a raw capture of allocations lacks their frees: use 'uregsample record --heap'",
			recording->name);
	recording->source.info.name = "capture";
	urs_host_describe(&recording->source.info);
	if (urs_device_describe(&capture->session, &recording->source.info))
		return urs_fail(-EPROTO, "%s: %s", recording->name,
				urs_error_text());
	return 0;
}

static const struct urs_source_ops capture_ops = { next_round, next_record,
						   free_source };

const struct urs_recording_format urs_capture_format = {
	recognises, sizeof(struct capture), &capture_ops, open_capture
};
