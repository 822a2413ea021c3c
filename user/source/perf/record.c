// SPDX-License-Identifier: GPL-2.0
#include "source/perf/record.h"

#include <errno.h>
#include <sys/sysmacros.h>

#include "base/cursor.h"
#include "base/text.h"
#include "source/perf/sample.h"

/* Every record but a sample ends with these fields (struct sample_id). */
#define AFTER_ID \
	(PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)
#define AFTER_TIME (PERF_SAMPLE_ID | AFTER_ID)
/* A sample starts with these fields. */
#define BEFORE_TIME (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID)
#define BEFORE_ID (BEFORE_TIME | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR)

/*
 * Reads one 8-byte field without parsing the record. @before has the fields
 * that precede it in a sample, and @after those that follow it in other records.
 */
static u64 read_field(const struct urs_perf_layout *layout,
		      const struct perf_event_header *header, u64 field,
		      u64 before, u64 after)
{
	u64 fields = layout->attr.sample_type;
	struct urs_cursor body = urs_perf_body(header);
	size_t words = urs_cursor_left(&body) / sizeof(u64), skipped;
	bool is_sample = header->type == PERF_RECORD_SAMPLE;

	if (!(fields & field) || (!is_sample && !layout->attr.sample_id_all))
		return 0;
	skipped = __builtin_popcountll(fields & (is_sample ? before : after));
	if (skipped >= words)
		return 0;
	return ((const u64 *)body.at)[is_sample ? skipped : words - 1 - skipped];
}

u64 urs_perf_record_time(const struct urs_perf_layout *layout,
			 const struct perf_event_header *header)
{
	return read_field(layout, header, PERF_SAMPLE_TIME, BEFORE_TIME,
			  AFTER_TIME);
}

u64 urs_perf_record_id(const struct urs_perf_layout *layout,
		       const struct perf_event_header *header)
{
	if (layout->attr.sample_type & PERF_SAMPLE_IDENTIFIER)
		return read_field(layout, header, PERF_SAMPLE_IDENTIFIER, 0, 0);
	return read_field(layout, header, PERF_SAMPLE_ID, BEFORE_ID, AFTER_ID);
}

int urs_perf_parse_record(const struct urs_perf_layout *layout,
			  const struct perf_event_header *header,
			  struct urs_record *record)
{
	struct urs_cursor body = urs_perf_body(header);
	struct urs_perf_extras extras;

	*record = (struct urs_record){
		.size = header->size,
		.cpu = URS_NO_CPU,
		.time = urs_perf_record_time(layout, header),
	};
	switch (header->type) {
	case PERF_RECORD_SAMPLE:
		return urs_perf_parse_sample(layout, header, record, &extras) ?:
										1;
	case PERF_RECORD_LOST:
		record->type = URS_RECORD_LOST;
		urs_cursor_u64(&body);
		record->lost[URS_LOSS_RING_FULL] = urs_cursor_u64(&body);
		break;
	case PERF_RECORD_LOST_SAMPLES:
		record->type = URS_RECORD_LOST;
		record->lost[URS_LOSS_OTHER] = urs_cursor_u64(&body);
		break;
	case PERF_RECORD_THROTTLE:
		record->type = URS_RECORD_THROTTLE;
		record->throttle.reason = URS_THROTTLE_KERNEL;
		break;
	default:
		return 0;
	}
	return body.failed ? -EBADMSG : 1;
}

bool urs_perf_is_anonymous(const char *name)
{
	if (name[0] == '[')
		return strcmp(name, "[vdso]") != 0;
	return !name[0] || !strcmp(name, "//anon") ||
	       urs_text_starts_with(name, "/dev/zero") ||
	       urs_text_starts_with(name, "/anon_hugepage") ||
	       urs_text_starts_with(name, "/SYSV");
}

static void parse_file_identity(u16 misc, struct urs_cursor *body,
				struct urs_file_ref *file)
{
	u32 major_number;

	if (misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		file->build_id.size =
			urs_min(urs_cursor_u8(body), URS_BUILD_ID_MAX);
		urs_cursor_take(body, 3);
		urs_cursor_read(body, file->build_id.bytes, URS_BUILD_ID_MAX);
		return;
	}
	major_number = urs_cursor_u32(body);
	file->device = makedev(major_number, urs_cursor_u32(body));
	file->inode = urs_cursor_u64(body);
	file->generation = urs_cursor_u64(body);
}

/* Returns whether the mapping holds code. */
static bool parse_mapping(const struct perf_event_header *header,
			  struct urs_cursor *body, struct urs_change *change)
{
	struct urs_file_ref *file = &change->map.file;
	bool is_code = !(header->misc & PERF_RECORD_MISC_MMAP_DATA);

	change->type = URS_CHANGE_MAP;
	file->pid = change->tid;
	file->start = urs_cursor_u64(body);
	file->end = file->start + urs_cursor_u64(body);
	change->map.offset = urs_cursor_u64(body);
	if (header->type == PERF_RECORD_MMAP2) {
		parse_file_identity(header->misc, body, file);
		urs_cursor_u64(body); /* protection and flags */
	}
	file->path = urs_cursor_string(body);
	if (change->pid != URS_PERF_KERNEL_PID &&
	    urs_perf_is_anonymous(file->path))
		file->path = NULL;
	return is_code;
}

static void parse_task(const struct perf_event_header *header,
		       struct urs_cursor *body, struct urs_change *change)
{
	change->type = header->type == PERF_RECORD_FORK ? URS_CHANGE_FORK :
							  URS_CHANGE_EXIT;
	/* The second word here is the parent's pid, and the tid follows. */
	change->parent.pid = change->tid;
	change->tid = urs_cursor_u32(body);
	change->parent.tid = urs_cursor_u32(body);
}

int urs_perf_parse_change(const struct urs_perf_layout *layout,
			  const struct perf_event_header *header,
			  struct urs_change *change)
{
	struct urs_cursor body = urs_perf_body(header);
	bool wanted = true;

	*change = (struct urs_change){
		.time = urs_perf_record_time(layout, header),
	};
	change->pid = urs_cursor_u32(&body);
	change->tid = urs_cursor_u32(&body);
	switch (header->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		wanted = parse_mapping(header, &body, change);
		break;
	case PERF_RECORD_COMM:
		change->type = header->misc & PERF_RECORD_MISC_COMM_EXEC ?
				       URS_CHANGE_EXEC :
				       URS_CHANGE_COMM;
		strncpy(change->comm, urs_cursor_string(&body),
			URS_COMM_SIZE - 1);
		break;
	case PERF_RECORD_FORK:
		/* The flag marks a fork that perf synthesized for an existing task. */
		wanted = !(header->misc & PERF_RECORD_MISC_FORK_EXEC);
		parse_task(header, &body, change);
		break;
	case PERF_RECORD_EXIT:
		parse_task(header, &body, change);
		break;
	default:
		return 0;
	}
	return body.failed ? -EBADMSG : wanted;
}
