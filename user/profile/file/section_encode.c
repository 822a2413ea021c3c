// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>

#include "profile/file/layout.h"
#include "profile/file/section.h"

#define SECTION_TARGET MIB
#define LEB_MAX 10

static void encode_number(struct urs_byte_buffer *out, u64 value)
{
	urs_vec_reserve(&out->list, LEB_MAX);
	for (; value >= 0x80; value >>= 7)
		out->list.items[out->list.count++] = value | 0x80;
	out->list.items[out->list.count++] = value;
}

static void encode_bytes(struct urs_byte_buffer *out, const void *bytes,
			 size_t size)
{
	if (size)
		memcpy(urs_vec_extend(&out->list, size), bytes, size);
}

/* A string over the limit is cut, and ends in its id to stay distinct. */
static void encode_string(struct urs_byte_buffer *out, const char *text, u32 id)
{
	size_t length = strlen(text);
	char tail[16] = "";

	if (length > URS_STRING_MAX)
		length = URS_STRING_MAX -
			 snprintf(tail, sizeof(tail), "...%u", id);
	encode_bytes(out, text, length);
	encode_bytes(out, tail, strlen(tail) + 1);
}

static void encode_record(struct urs_byte_buffer *out, enum urs_kind kind,
			  const void *record, size_t id, u64 *previous)
{
	urs_for_each_field(field, kind) {
		u64 value = urs_field_get(field, record);
		u64 delta = value - *previous;

		*previous++ = value;
		if (field->coding == URS_CODING_DELTA)
			value = delta << 1 ^ -(delta >> 63);
		else if (field->coding == URS_CODING_BACK)
			value = id - value;
		encode_number(out, value);
	}
}

static const void *record_at(const struct urs_profile *profile,
			     enum urs_kind kind, size_t index)
{
	if (kind == URS_KIND_HEADLINE)
		return profile;
	if (kind == URS_KIND_SAMPLE)
		return &profile->samples.items[index];
	return urs_table_get(urs_kind_table(profile, kind), index);
}

size_t urs_section_records(const struct urs_profile *profile,
			   enum urs_kind kind)
{
	if (kind == URS_KIND_HEADLINE)
		return 1;
	if (kind == URS_KIND_SAMPLE)
		return profile->samples.count;
	return urs_kind_count(profile, kind);
}

size_t urs_section_encode(const struct urs_profile *profile, enum urs_kind kind,
			  size_t first, struct urs_byte_buffer *out)
{
	size_t count = urs_section_records(profile, kind), at, nr_fields = 0;
	u64 previous[URS_FIELDS_MAX] = {};
	struct urs_byte_buffer body = {};

	urs_for_each_field(field, kind)
		nr_fields++;
	if (nr_fields)
		encode_number(&body, nr_fields);
	for (at = first; at < count && body.list.count < SECTION_TARGET; at++) {
		if (kind == URS_KIND_STRING)
			encode_string(&body, urs_profile_text(profile, at), at);
		else
			encode_record(&body, kind, record_at(profile, kind, at),
				      at, previous);
	}
	encode_number(out, kind);
	encode_number(out, body.list.count);
	encode_bytes(out, body.list.items, body.list.count);
	urs_vec_free(&body.list);
	return at;
}
