/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_PROFILE_FILE_SCHEMA_H
#define URS_PROFILE_FILE_SCHEMA_H

#include "profile/profile.h"

/*
 * The fields of each kind of record, for the writer, the reader and merging.
 * Files store these numbers and the order of the fields: only append.
 */
enum urs_kind {
	URS_KIND_NONE,
	URS_KIND_STRING,
	URS_KIND_FILE,
	URS_KIND_FUNCTION,
	URS_KIND_LOCATION,
	URS_KIND_NODE,
	URS_KIND_THREAD,
	URS_KIND_EVENT,
	URS_KIND_ARGUMENTS,
	URS_KIND_HEADLINE, /* the plain fields of struct urs_profile */
	URS_KIND_SAMPLE,
	URS_KIND_COUNT
};

#define URS_KIND_FIRST_TABLE URS_KIND_FILE
#define URS_KIND_LAST_TABLE URS_KIND_ARGUMENTS

enum urs_coding {
	URS_CODING_PLAIN,
	URS_CODING_DELTA, /* from the record before, in zigzag */
	URS_CODING_BACK, /* the record's own id less the value */
};

struct urs_field {
	u16 offset;
	u8 size;
	u8 refers_to; /* enum urs_kind */
	u8 coding;
};

#define URS_FIELDS_MAX 16

struct urs_schema {
	const char *name;
	size_t table_offset; /* in struct urs_profile */
	u32 limit; /* the most records, counting the empty record 0 */
	struct urs_field fields[URS_FIELDS_MAX]; /* ends at a field of size 0 */
};

extern const struct urs_schema urs_schemas[URS_KIND_COUNT];

/* Room for a record of any table. */
union urs_any_record {
	struct urs_arguments arguments;
	struct urs_function function;
	struct urs_location location;
	struct urs_node node;
	struct urs_thread thread;
};

/* Loops over the fields of @kind, and declares @field. */
#define urs_for_each_field(field, kind)                                \
	for (const struct urs_field *field = urs_schemas[kind].fields; \
	     (field)->size; (field)++)

static inline struct urs_table *
urs_kind_table(const struct urs_profile *profile, enum urs_kind kind)
{
	return (struct urs_table *)((char *)profile +
				    urs_schemas[kind].table_offset);
}

/* How many ids there are of strings or of a table. */
static inline u32 urs_kind_count(const struct urs_profile *profile,
				 enum urs_kind kind)
{
	return kind == URS_KIND_STRING ? profile->strings.all.count :
					 urs_kind_table(profile, kind)->count;
}

static inline u64 urs_field_get(const struct urs_field *field,
				const void *record)
{
	const void *at = (const char *)record + field->offset;

	switch (field->size) {
	case sizeof(u8):
		return *(const u8 *)at;
	case sizeof(u16):
		return *(const u16 *)at;
	case sizeof(u32):
		return *(const u32 *)at;
	default:
		return *(const u64 *)at;
	}
}

static inline void urs_field_set(const struct urs_field *field, void *record,
				 u64 value)
{
	void *at = (char *)record + field->offset;

	switch (field->size) {
	case sizeof(u8):
		*(u8 *)at = value;
		break;
	case sizeof(u16):
		*(u16 *)at = value;
		break;
	case sizeof(u32):
		*(u32 *)at = value;
		break;
	default:
		*(u64 *)at = value;
	}
}

#endif
