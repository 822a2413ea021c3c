// SPDX-License-Identifier: GPL-2.0
#include "source/perf_data/header.h"

#include <errno.h>
#include <stdio.h>

#include "base/error.h"
#include "base/text.h"
#include "source/event_spec.h"

#define MAGIC "PERFILE2"
#define MAGIC_SWAPPED "2ELIFREP"
#define MAGIC_SIZE 8
#define PIPE_HEADER_SIZE 16
#define PREAMBLE_MAX (64 * MIB)
#define LAYOUTS_MAX 1024
#define MISC_BUILD_ID_SIZE (1 << 15)

enum feature {
	FEATURE_BUILD_ID = 2,
	FEATURE_HOSTNAME = 3,
	FEATURE_RELEASE = 4,
	FEATURE_ARCH = 6,
	FEATURE_COMMAND = 11,
	FEATURE_EVENT_NAMES = 12,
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

static void read_attr(struct urs_cursor *cursor, u64 size,
		      struct perf_event_attr *attr)
{
	const void *bytes = urs_cursor_take(cursor, size);

	*attr = (struct perf_event_attr){};
	if (bytes)
		memcpy(attr, bytes, urs_min(size, sizeof(*attr)));
}

static int add_event(struct urs_perf_header *header,
		     const struct perf_event_attr *attr, struct urs_cursor ids)
{
	struct urs_source_info *info = header->info;
	struct urs_event_spec spec = { attr->type, attr->config };
	struct urs_perf_layout layout = { *attr, info->machine,
					  URS_EVENTS_MAX };

	if (header->layouts.count == LAYOUTS_MAX ||
	    info->nr_events == URS_EVENTS_MAX)
		return urs_fail(-E2BIG, "more than %d events", URS_EVENTS_MAX);
	if (attr->type != PERF_TYPE_SOFTWARE ||
	    attr->config != PERF_COUNT_SW_DUMMY) {
		struct urs_event_info *event = &info->events[info->nr_events];

		layout.event = info->nr_events++;
		urs_event_spec_describe(&spec, event);
		event->frequency = attr->freq ? attr->sample_freq : 0;
		event->period = attr->freq ? 0 : attr->sample_period;
	}
	if (layout.attr.sample_type & PERF_SAMPLE_READ &&
	    layout.attr.read_format & PERF_FORMAT_GROUP &&
	    layout.attr.sample_period)
		urs_warn("only the leader of a sampled group is shown");
	*urs_vec_push(&header->layouts) = layout;
	while (urs_cursor_left(&ids) >= sizeof(u64))
		urs_map_set(&header->layout_of_id, urs_cursor_u64(&ids),
			    header->layouts.count);
	return 0;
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
	urs_vec_for_each(layout, &header->layouts)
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

	for (size_t i = 0; i < urs_min(count, header->layouts.count); i++) {
		u32 event = header->layouts.items[i].event, ids;
		const char *name;

		urs_cursor_take(cursor, attr_size);
		ids = urs_cursor_u32(cursor);
		name = read_string(cursor);
		urs_cursor_take_array(cursor, ids, sizeof(u64));
		if (name[0] && event < URS_EVENTS_MAX)
			snprintf(header->info->events[event].name,
				 sizeof(header->info->events[event].name), "%s",
				 name);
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
	case FEATURE_DIRECTORY:
		return urs_fail(
			-EOPNOTSUPP,
			"part of a recording by 'perf record --threads': join it with 'perf inject' first");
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
		struct perf_event_attr attr;
		struct section ids;

		read_attr(&attrs, fields->attr_size - sizeof(ids), &attr);
		urs_cursor_read(&attrs, &ids, sizeof(ids));
		if (!attrs.failed)
			error = add_event(header, &attr, section_of(file, ids));
	}
	if (!error && (attrs.failed || !header->layouts.count))
		return urs_fail(-EINVAL,
				"its list of events is damaged or cut");
	return error;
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
	file = urs_cursor_over(bytes, stream->size ?: fields.data.offset);
	urs_stream_skip(stream, fields.data.offset);
	header->unfinished = !fields.data.size;
	if (!header->unfinished)
		header->data_end = fields.data.offset + fields.data.size;
	error = read_events(header, &fields, file);
	return error ?: read_features(header, &fields, file);
}

int urs_perf_header_read(struct urs_perf_header *header,
			 struct urs_stream *stream,
			 struct urs_source_info *info)
{
	const u64 *words = urs_stream_peek(stream, PIPE_HEADER_SIZE);

	*header = (struct urs_perf_header){ .info = info,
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

int urs_perf_header_add(struct urs_perf_header *header,
			const struct perf_event_header *record)
{
	struct urs_cursor whole = urs_cursor_over(record, record->size);
	struct urs_cursor body = whole, peek;
	struct perf_event_attr attr;
	u64 feature;

	urs_cursor_take(&body, sizeof(*record));
	switch (record->type) {
	case URS_PERF_HEADER_ATTR:
		peek = body;
		read_attr(&body, urs_cursor_u64(&peek) >> 32, &attr);
		if (body.failed)
			return urs_fail(-EINVAL,
					"one of its events is damaged");
		return add_event(header, &attr, body);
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
	urs_vec_free(&header->layouts);
	urs_map_free(&header->layout_of_id);
	urs_strings_free(&header->paths);
	urs_vec_free(&header->build_ids);
}

const struct urs_perf_layout *
urs_perf_header_layout(const struct urs_perf_header *header,
		       const struct perf_event_header *record)
{
	const struct urs_perf_layout *first = header->layouts.items;
	u64 found;

	if (header->layouts.count == 1)
		return first;
	/* perf puts the id at the same offset for all events. */
	found = urs_map_get(&header->layout_of_id,
			    urs_perf_record_id(first, record));
	return found ? first + found - 1 : first;
}

void urs_perf_header_identify(struct urs_perf_header *header,
			      struct urs_file_ref *file)
{
	if (file->path && !file->build_id.size)
		file->build_id = *build_id_of(header, file->path);
}
