// SPDX-License-Identifier: GPL-2.0
#include "source/perf_data/header.h"

#include <errno.h>
#include <stdio.h>

#include "base/error.h"
#include "base/text.h"
#include "source/perf_data/types.h"

#define MAGIC "PERFILE2"
#define MAGIC_SWAPPED "2ELIFREP"
#define MAGIC_SIZE 8
#define PIPE_HEADER_SIZE 16
#define PREAMBLE_MAX (64 * MIB)
/* A file that comes through a pipe is held in memory up to this size. */
#define PIPED_FILE_MAX (256 * MIB)
#define EVENT_UPDATE_NAME 2
#define DIRECTORY_VERSION 1
#define MISC_BUILD_ID_SIZE (1 << 15)

enum feature {
	FEATURE_BUILD_ID = 2,
	FEATURE_HOSTNAME = 3,
	FEATURE_RELEASE = 4,
	FEATURE_ARCH = 6,
	FEATURE_COMMAND = 11,
	FEATURE_EVENT_NAMES = 12,
	FEATURE_STAT = 19,
	FEATURE_DIRECTORY = 24,
	FEATURE_CLOCK = 29,
	FEATURE_LIMIT = 64,
};

struct section {
	u64 offset;
	u64 size;
};

struct file_header {
	char magic[MAGIC_SIZE];
	u64 size;
	u64 attr_size;
	struct section attrs;
	struct section data;
	struct section unused;
	u64 features[4];
};

bool urs_perf_header_recognises(const u8 *start, size_t size)
{
	return size >= MAGIC_SIZE &&
	       (!memcmp(start, MAGIC, MAGIC_SIZE) ||
		!memcmp(start, MAGIC_SWAPPED, MAGIC_SIZE));
}

static struct urs_cursor section_of(struct urs_cursor file,
				    struct section section)
{
	const void *bytes;

	urs_cursor_take(&file, section.offset);
	bytes = urs_cursor_take(&file, section.size);
	return file.failed ? file : urs_cursor_over(bytes, section.size);
}

static const char *read_string(struct urs_cursor *cursor)
{
	u32 size = urs_cursor_u32(cursor);
	const void *bytes = urs_cursor_take(cursor, size);
	struct urs_cursor text = urs_cursor_over(bytes, bytes ? size : 0);

	return urs_cursor_string(&text);
}

static struct urs_build_id *build_id_of(struct urs_perf_header *header,
					const char *path)
{
	u32 id = urs_strings_intern(&header->paths, path);

	while (header->build_ids.count <= id)
		*urs_vec_push(&header->build_ids) = (struct urs_build_id){};
	return &header->build_ids.items[id];
}

static void read_build_id(struct urs_perf_header *header,
			  struct urs_cursor *cursor)
{
	struct perf_event_header record;
	struct urs_build_id id;
	struct urs_cursor body;
	const char *path;

	urs_cursor_read(cursor, &record, sizeof(record));
	body = section_of(*cursor,
			  (struct section){ 0, record.size - sizeof(record) });
	urs_cursor_take(cursor, record.size - sizeof(record));
	urs_cursor_u32(&body); /* the machine's pid */
	urs_cursor_read(&body, id.bytes, sizeof(id.bytes));
	id.size = urs_min(urs_cursor_u32(&body) & 0xff, URS_BUILD_ID_MAX);
	if (!(record.misc & MISC_BUILD_ID_SIZE))
		id.size = URS_BUILD_ID_MAX;
	path = urs_cursor_string(&body);
	if (body.failed)
		return;
	if ((record.misc & PERF_RECORD_MISC_CPUMODE_MASK) ==
	    PERF_RECORD_MISC_USER)
		*build_id_of(header, path) = id;
	else if (!strcmp(path, URS_KERNEL_FILE) ||
		 urs_text_starts_with(urs_text_basename(path), "vmlinux"))
		header->info->kernel.build_id = id;
}

static int read_machine(struct urs_perf_header *header, const char *name)
{
	struct urs_source_info *info = header->info;

	if (!strcmp(name, "x86_64") ||
	    (name[0] == 'i' && urs_text_ends_with(name, "86")))
		info->machine = URS_MACHINE_X86_64;
	else if (!strcmp(name, "aarch64") || !strcmp(name, "arm64"))
		info->machine = URS_MACHINE_ARM64;
	else if (name[0])
		return urs_fail(
			-EOPNOTSUPP,
			"recorded on %s; only x86-64 and arm64 are supported",
			name);
	urs_vec_for_each(layout, &header->events.layouts)
		layout->machine = info->machine;
	return 0;
}

/* Keeps the part of perf's command line after "--", or all if it has none. */
static void read_command(struct urs_source_info *info,
			 struct urs_cursor *cursor)
{
	bool in_options = true;
	size_t length = 0;

	for (u32 count = urs_cursor_u32(cursor); count && !cursor->failed;
	     count--) {
		const char *word = read_string(cursor);

		if (in_options && !strcmp(word, "--")) {
			in_options = false;
			length = 0;
		} else if (length < sizeof(info->command)) {
			length += snprintf(info->command + length,
					   sizeof(info->command) - length,
					   "%s%s", length ? " " : "", word);
		}
	}
}

static void read_event_names(struct urs_perf_header *header,
			     struct urs_cursor *cursor)
{
	u32 count = urs_cursor_u32(cursor), attr_size = urs_cursor_u32(cursor);

	for (size_t i = 0; i < urs_min(count, header->events.layouts.count);
	     i++) {
		u32 ids;
		const char *name;

		urs_cursor_take(cursor, attr_size);
		ids = urs_cursor_u32(cursor);
		name = read_string(cursor);
		urs_cursor_take_array(cursor, ids, sizeof(u64));
		urs_perf_events_rename(&header->events,
				       &header->events.layouts.items[i], name);
	}
}

static int read_feature(struct urs_perf_header *header, u64 feature,
			struct urs_cursor cursor)
{
	struct urs_source_info *info = header->info;
	u64 wall_time;

	switch (feature) {
	case FEATURE_BUILD_ID:
		while (urs_cursor_left(&cursor))
			read_build_id(header, &cursor);
		break;
	case FEATURE_HOSTNAME:
		snprintf(info->hostname, sizeof(info->hostname), "%s",
			 read_string(&cursor));
		break;
	case FEATURE_RELEASE:
		snprintf(info->kernel.release, sizeof(info->kernel.release),
			 "%s", read_string(&cursor));
		break;
	case FEATURE_ARCH:
		return read_machine(header, read_string(&cursor));
	case FEATURE_COMMAND:
		read_command(info, &cursor);
		break;
	case FEATURE_EVENT_NAMES:
		read_event_names(header, &cursor);
		break;
	case FEATURE_STAT:
		return urs_fail(-EOPNOTSUPP, URS_PERF_STAT_MESSAGE);
	case FEATURE_DIRECTORY:
		if (urs_cursor_u64(&cursor) != DIRECTORY_VERSION)
			return urs_fail(-EOPNOTSUPP,
					"its folder has an unknown layout");
		header->has_parts = true;
		break;
	case FEATURE_CLOCK:
		urs_cursor_u64(&cursor); /* version and clock */
		wall_time = urs_cursor_u64(&cursor);
		info->wall_offset = (s64)(wall_time - urs_cursor_u64(&cursor));
		break;
	default:
		break;
	}
	return 0;
}

/* The feature sections follow the data, so a cut file lacks them. */
static int read_features(struct urs_perf_header *header,
			 const struct file_header *fields,
			 struct urs_cursor file)
{
	struct urs_cursor table = file;
	int error = 0;

	urs_cursor_take(&table, header->data_end);
	for (int feature = 0; feature < FEATURE_LIMIT && !error; feature++) {
		struct section section;

		if (!(fields->features[0] & BIT_ULL(feature)))
			continue;
		urs_cursor_read(&table, &section, sizeof(section));
		if (!table.failed)
			error = read_feature(header, feature,
					     section_of(file, section));
	}
	return error;
}

static int read_events(struct urs_perf_header *header,
		       const struct file_header *fields, struct urs_cursor file)
{
	struct urs_cursor attrs = section_of(file, fields->attrs);
	int error = 0;

	while (!error && urs_cursor_left(&attrs)) {
		struct section ids;
		u64 size = fields->attr_size - sizeof(ids);
		struct urs_cursor attr =
			urs_cursor_over(urs_cursor_take(&attrs, size), size);

		urs_cursor_read(&attrs, &ids, sizeof(ids));
		if (!attrs.failed)
			error = urs_perf_events_add(&header->events, attr,
						    section_of(file, ids));
	}
	if (!error && (attrs.failed || !header->events.layouts.count))
		return urs_fail(-EINVAL,
				"its list of events is damaged or cut");
	return error;
}

/*
 * Returns all of the file that can be looked at. The features at its end say
 * how to read the data, so a pipe is read to its end first, if it fits.
 */
static struct urs_cursor whole_file(struct urs_perf_header *header,
				    struct urs_stream *stream)
{
	u64 size;

	if (!stream->mapping && !header->unfinished) {
		header->lacks_features = header->data_end > PIPED_FILE_MAX;
		size = header->data_end + MIB;
		while (!header->lacks_features && size <= 2 * PIPED_FILE_MAX &&
		       urs_stream_peek(stream, size))
			size *= 2;
	}
	size = urs_stream_available(stream);
	return urs_cursor_over(urs_stream_peek(stream, size), size);
}

static int read_file_header(struct urs_perf_header *header,
			    struct urs_stream *stream)
{
	const void *bytes = urs_stream_peek(stream, sizeof(struct file_header));
	struct file_header fields;
	struct urs_cursor file;
	int error;

	if (bytes) {
		memcpy(&fields, bytes, sizeof(fields));
		if (fields.data.offset % 8 ||
		    fields.data.offset > PREAMBLE_MAX ||
		    fields.data.size > INT64_MAX)
			return urs_fail(-EINVAL, "its header is damaged");
		bytes = urs_stream_peek(stream, fields.data.offset);
	}
	if (!bytes)
		return urs_fail(-EINVAL, "cut short within its header");
	header->unfinished = !fields.data.size;
	if (!header->unfinished)
		header->data_end = fields.data.offset + fields.data.size;
	file = whole_file(header, stream);
	urs_stream_skip(stream, fields.data.offset);
	error = read_events(header, &fields, file);
	return error ?: read_features(header, &fields, file);
}

int urs_perf_header_read(struct urs_perf_header *header,
			 struct urs_stream *stream,
			 struct urs_source_info *info)
{
	const u64 *words = urs_stream_peek(stream, PIPE_HEADER_SIZE);

	*header = (struct urs_perf_header){ .info = info,
					    .events.info = info,
					    .data_end = UINT64_MAX };
	urs_strings_init(&header->paths);
	info->machine = URS_MACHINE_NATIVE;
	if (!words)
		return urs_fail(-EINVAL, "cut short within its header");
	if (memcmp(words, MAGIC, MAGIC_SIZE) != 0)
		return urs_fail(-EOPNOTSUPP,
				"recorded on a big-endian machine");
	if (words[1] != PIPE_HEADER_SIZE)
		return read_file_header(header, stream);
	urs_stream_skip(stream, PIPE_HEADER_SIZE);
	return 0;
}

/* The attribute's second field is its size. The event's ids follow it. */
static int read_attr_record(struct urs_perf_header *header,
			    struct urs_cursor body)
{
	struct urs_cursor start = body;
	u64 size = urs_cursor_u64(&start) >> 32;
	struct urs_cursor attr =
		urs_cursor_over(urs_cursor_take(&body, size), size);

	if (body.failed)
		return urs_fail(-EINVAL, "one of its events is damaged");
	return urs_perf_events_add(&header->events, attr, body);
}

static void read_event_update(struct urs_perf_header *header,
			      struct urs_cursor body)
{
	u64 type = urs_cursor_u64(&body);
	const struct urs_perf_layout *layout =
		urs_perf_events_find(&header->events, urs_cursor_u64(&body));

	if (layout && type == EVENT_UPDATE_NAME)
		urs_perf_events_rename(&header->events, layout,
				       urs_cursor_string(&body));
}

int urs_perf_header_add(struct urs_perf_header *header,
			const struct perf_event_header *record)
{
	struct urs_cursor whole = urs_cursor_over(record, record->size);
	struct urs_cursor body = urs_perf_body(record);
	u64 feature;

	switch (record->type) {
	case URS_PERF_HEADER_ATTR:
		return read_attr_record(header, body);
	case URS_PERF_EVENT_UPDATE:
		read_event_update(header, body);
		return 0;
	case URS_PERF_HEADER_BUILD_ID:
		read_build_id(header, &whole);
		return 0;
	case URS_PERF_HEADER_FEATURE:
		feature = urs_cursor_u64(&body);
		return read_feature(header, feature, body);
	default:
		return 0;
	}
}

void urs_perf_header_free(struct urs_perf_header *header)
{
	urs_perf_events_free(&header->events);
	urs_strings_free(&header->paths);
	urs_vec_free(&header->build_ids);
}

void urs_perf_header_identify(struct urs_perf_header *header,
			      struct urs_file_ref *file)
{
	if (file->path && !file->build_id.size)
		file->build_id = *build_id_of(header, file->path);
}
