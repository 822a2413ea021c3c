// SPDX-License-Identifier: GPL-2.0
#include "profile/merge.h"

#include <errno.h>

#include "base/error.h"
#include "profile/file/schema.h"

struct merge {
	struct urs_profile *into;
	const struct urs_profile *from;
	unsigned int flags;
	/* Indexed by id in @from: 1 once marked as used, later the id in @into. */
	u32 *ids[URS_KIND_LAST_TABLE + 1];
};

static void mark_references(struct merge *merge, enum urs_kind kind,
			    const void *record)
{
	urs_for_each_field(field, kind) {
		u64 id = urs_field_get(field, record);

		if (field->refers_to && id)
			merge->ids[field->refers_to][id] = 1;
	}
}

/* Nodes are most of a profile's records, so they bypass the schema. */
static void mark_node(struct merge *merge, u32 id)
{
	const struct urs_node *node = urs_profile_node(merge->from, id);

	merge->ids[URS_KIND_NODE][node->parent] = node->parent != 0;
	merge->ids[URS_KIND_LOCATION][node->location] = node->location != 0;
}

/* Records refer only backwards, so one pass from the end finds them all. */
static void mark_used(struct merge *merge)
{
	const struct urs_profile *from = merge->from;

	for (u32 id = 1; id < from->events.count; id++)
		merge->ids[URS_KIND_EVENT][id] = 1;
	mark_references(merge, URS_KIND_HEADLINE, from);
	urs_vec_for_each(sample, &from->samples)
		mark_references(merge, URS_KIND_SAMPLE, sample);
	for (int kind = URS_KIND_LAST_TABLE; kind >= URS_KIND_FIRST_TABLE;
	     kind--) {
		const struct urs_table *table = urs_kind_table(from, kind);

		for (u32 id = table->count - 1; id; id--) {
			if (!merge->ids[kind][id])
				continue;
			if (kind == URS_KIND_NODE)
				mark_node(merge, id);
			else
				mark_references(merge, kind,
						urs_table_get(table, id));
		}
	}
}

static void translate(const struct merge *merge, enum urs_kind kind,
		      void *record)
{
	urs_for_each_field(field, kind) {
		const u32 *ids = merge->ids[field->refers_to];

		if (field->refers_to)
			urs_field_set(field, record,
				      ids[urs_field_get(field, record)]);
	}
}

static void strip_location(unsigned int flags, struct urs_location *location)
{
	if (flags & (URS_MERGE_NO_INLINE | URS_MERGE_NO_LINES)) {
		location->source = 0;
		location->line = 0;
		location->start_line = 0;
	}
	if (flags & URS_MERGE_NO_ADDRESSES)
		location->address = 0;
}

static void strip_thread(unsigned int flags, struct urs_thread *thread)
{
	if (flags & URS_MERGE_NO_TASK_IDS) {
		thread->pid = 0;
		thread->tid = 0;
	}
	if (flags & URS_MERGE_NO_CGROUPS) {
		thread->cgroup = 0;
		thread->unit = 0;
		thread->container = 0;
	}
}

static u32 copy_node(struct merge *merge, u32 id)
{
	const struct urs_node *old = urs_profile_node(merge->from, id);
	struct urs_node node = {
		merge->ids[URS_KIND_NODE][old->parent],
		merge->ids[URS_KIND_LOCATION][old->location],
	};

	if (merge->flags & URS_MERGE_NO_INLINE &&
	    urs_profile_location(merge->into, node.location)->flags &
		    URS_LOCATION_INLINED)
		return node.parent;
	return urs_table_intern(&merge->into->nodes, &node);
}

static u32 copy_record(struct merge *merge, enum urs_kind kind, u32 id)
{
	const struct urs_table *table = urs_kind_table(merge->from, kind);
	union urs_any_record record;

	if (kind == URS_KIND_NODE)
		return copy_node(merge, id);
	memcpy(&record, urs_table_get(table, id), table->record_size);
	translate(merge, kind, &record);
	if (kind == URS_KIND_LOCATION)
		strip_location(merge->flags, &record.location);
	else if (kind == URS_KIND_THREAD)
		strip_thread(merge->flags, &record.thread);
	return urs_table_intern(urs_kind_table(merge->into, kind), &record);
}

static void copy_used(struct merge *merge, enum urs_kind kind)
{
	u32 *ids = merge->ids[kind];

	for (u32 id = 1; id < urs_kind_count(merge->from, kind); id++) {
		if (ids[id] && kind == URS_KIND_STRING)
			ids[id] = urs_strings_intern(
				&merge->into->strings,
				urs_profile_text(merge->from, id));
		else if (ids[id])
			ids[id] = copy_record(merge, kind, id);
	}
}

static u64 convert_time(const struct merge *merge, u64 time)
{
	u64 from = merge->from->wall_offset, into = merge->into->wall_offset;
	s64 shift = from && into ? (s64)(from - into) : 0;

	return shift < 0 && time < -(u64)shift ? 0 : time + shift;
}

static void merge_headline(struct merge *merge)
{
	const struct urs_profile *from = merge->from;
	const u32 *strings = merge->ids[URS_KIND_STRING];
	struct urs_profile *into = merge->into;

	if (!into->start_time && !into->end_time) {
		into->wall_offset = from->wall_offset;
		into->start_time = from->start_time;
	}
	if (from->start_time || from->end_time) {
		into->start_time =
			urs_min(into->start_time,
				convert_time(merge, from->start_time));
		into->end_time = urs_max(into->end_time,
					 convert_time(merge, from->end_time));
	}
	into->source = into->source ?: strings[from->source];
	into->command = into->command ?: strings[from->command];
	into->hostname = into->hostname ?: strings[from->hostname];
	urs_counters_add(&into->counters, &from->counters);
}

static void copy_samples(struct merge *merge)
{
	urs_vec_for_each(sample, &merge->from->samples) {
		struct urs_profile_sample copy = *sample;

		translate(merge, URS_KIND_SAMPLE, &copy);
		copy.time = convert_time(merge, copy.time);
		if (merge->flags & URS_MERGE_NO_CPUS)
			copy.cpu = URS_NO_CPU;
		*urs_vec_push(&merge->into->samples) = copy;
	}
}

int urs_profile_merge(struct urs_profile *into, const struct urs_profile *from,
		      unsigned int flags)
{
	struct merge merge = { .into = into, .from = from, .flags = flags };
	u32 limit = urs_schemas[URS_KIND_EVENT].limit;
	int kind;

	for (kind = URS_KIND_STRING; kind <= URS_KIND_LAST_TABLE; kind++)
		merge.ids[kind] =
			urs_alloc(urs_kind_count(from, kind), sizeof(u32));
	mark_used(&merge);
	for (kind = URS_KIND_STRING; kind <= URS_KIND_LAST_TABLE; kind++)
		copy_used(&merge, kind);
	if (into->events.count <= limit) {
		merge_headline(&merge);
		copy_samples(&merge);
	}
	for (kind = URS_KIND_STRING; kind <= URS_KIND_LAST_TABLE; kind++)
		free(merge.ids[kind]);
	if (into->events.count > limit)
		return urs_fail(-E2BIG, "more than %u kinds of event",
				limit - 1);
	return 0;
}
