// SPDX-License-Identifier: GPL-2.0
#include <errno.h>

#include "base/cursor.h"
#include "base/error.h"
#include "profile/file/layout.h"
#include "profile/file/section.h"

struct section {
	struct urs_profile *profile;
	enum urs_kind kind;
	struct urs_cursor cursor;
	u64 nr_fields;
	u64 previous[URS_FIELDS_MAX];
};

static int refuse(const struct section *section, const char *why)
{
	return urs_fail(-EBADMSG, "one of its %s %s",
			urs_schemas[section->kind].name, why);
}

static bool fits(const struct urs_profile *profile,
		 const struct urs_field *field, u64 value)
{
	if (field->size < sizeof(u64) && value >> (8 * field->size))
		return false;
	return !field->refers_to ||
	       value < urs_kind_count(profile, field->refers_to);
}

/* Fields that the file lacks are 0; those that we do not know are skipped. */
static int decode_record(struct section *section, size_t id, void *record)
{
	u64 index = 0;

	urs_for_each_field(field, section->kind) {
		u64 value;

		if (index == section->nr_fields)
			break;
		value = urs_cursor_uleb(&section->cursor);
		if (field->coding == URS_CODING_DELTA)
			value = section->previous[index] +
				(value >> 1 ^ -(value & 1));
		else if (field->coding == URS_CODING_BACK)
			value = id - value;
		section->previous[index++] = value;
		if (!fits(section->profile, field, value))
			return refuse(section, "has a value out of range");
		urs_field_set(field, record, value);
	}
	for (; index < section->nr_fields && !section->cursor.failed; index++)
		urs_cursor_uleb(&section->cursor);
	return section->cursor.failed ? refuse(section, "is cut short") : 0;
}

static int decode_string(struct section *section, size_t id)
{
	const char *text = urs_cursor_string(&section->cursor);

	if (section->cursor.failed || strlen(text) > URS_STRING_MAX)
		return refuse(section, "is too long");
	if (urs_strings_intern(&section->profile->strings, text) != id)
		return refuse(section, "stands twice");
	return 0;
}

static int decode_sample(struct section *section)
{
	struct urs_profile_sample sample = {};
	int error = decode_record(section, 0, &sample);

	if (!error)
		*urs_vec_push(&section->profile->samples) = sample;
	return error;
}

static int decode_table_record(struct section *section, size_t id)
{
	union urs_any_record record = {};
	int error = decode_record(section, id, &record);

	if (error)
		return error;
	if (section->kind == URS_KIND_ARGUMENTS)
		record.arguments.count =
			urs_min(record.arguments.count, URS_ARGUMENTS_MAX);
	if (urs_table_intern(urs_kind_table(section->profile, section->kind),
			     &record) != id)
		return refuse(section, "stands twice");
	return 0;
}

static int decode_next(struct section *section)
{
	const struct urs_schema *schema = &urs_schemas[section->kind];
	size_t id = urs_section_records(section->profile, section->kind);

	if (section->kind == URS_KIND_HEADLINE)
		return decode_record(section, 0, section->profile);
	if (id >= schema->limit)
		return urs_fail(-EBADMSG, "it has more than %u %s",
				schema->limit - 1, schema->name);
	if (section->kind == URS_KIND_STRING)
		return decode_string(section, id);
	if (section->kind == URS_KIND_SAMPLE)
		return decode_sample(section);
	return decode_table_record(section, id);
}

static int decode_section(struct section *section)
{
	int error = 0;

	if (section->kind != URS_KIND_STRING) {
		section->nr_fields = urs_cursor_uleb(&section->cursor);
		if (!section->nr_fields)
			return refuse(section, "has no fields");
	}
	while (!error && urs_cursor_left(&section->cursor))
		error = decode_next(section);
	return error;
}

int urs_sections_decode(const void *bytes, size_t size,
			struct urs_profile *profile)
{
	struct urs_cursor cursor = urs_cursor_over(bytes, size);
	int error = 0;

	while (!error && urs_cursor_left(&cursor)) {
		u64 kind = urs_cursor_uleb(&cursor);
		u64 length = urs_cursor_uleb(&cursor);
		const void *body = urs_cursor_take(&cursor, length);

		if (cursor.failed)
			return urs_fail(-EBADMSG, "a section is cut short");
		if (kind == URS_KIND_NONE || kind >= URS_KIND_COUNT)
			continue;
		error = decode_section(&(struct section){
			.profile = profile,
			.kind = kind,
			.cursor = urs_cursor_over(body, length),
		});
	}
	return error;
}
