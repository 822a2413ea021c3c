// SPDX-License-Identifier: GPL-2.0
#include "profile/file/schema.h"

#define RECORDS_MAX (1U << 28)

#define FIELD(type, member, kind, how)                                   \
	{                                                                \
		.offset = offsetof(struct type, member),                 \
		.size = sizeof(((struct type *)NULL)->member),           \
		.refers_to = URS_KIND_##kind, .coding = URS_CODING_##how \
	}
#define NUMBER(type, member) FIELD(type, member, NONE, PLAIN)
#define TEXT(type, member) FIELD(type, member, STRING, PLAIN)
#define TABLE(member) offsetof(struct urs_profile, member)

_Static_assert(URS_LOSS_COUNT == 3, "append the new cause to the headline");
_Static_assert(URS_ARGUMENTS_MAX == 8, "append the new arguments");

/* clang-format off */
const struct urs_schema urs_schemas[URS_KIND_COUNT] = {
	[URS_KIND_STRING] = { "strings", 0, RECORDS_MAX },
	[URS_KIND_FILE] = { "files", TABLE(files), RECORDS_MAX, {
		TEXT(urs_file, path),
		TEXT(urs_file, build_id),
	} },
	[URS_KIND_FUNCTION] = { "functions", TABLE(functions), RECORDS_MAX, {
		FIELD(urs_function, name, STRING, DELTA),
		FIELD(urs_function, file, FILE, PLAIN),
		FIELD(urs_function, start, NONE, DELTA),
		TEXT(urs_function, parameters),
	} },
	[URS_KIND_LOCATION] = { "locations", TABLE(locations), RECORDS_MAX, {
		FIELD(urs_location, address, NONE, DELTA),
		FIELD(urs_location, function, FUNCTION, PLAIN),
		TEXT(urs_location, source),
		NUMBER(urs_location, line),
		NUMBER(urs_location, flags),
		NUMBER(urs_location, start_line),
	} },
	[URS_KIND_NODE] = { "nodes", TABLE(nodes), RECORDS_MAX, {
		FIELD(urs_node, parent, NODE, BACK),
		FIELD(urs_node, location, LOCATION, PLAIN),
	} },
	[URS_KIND_THREAD] = { "threads", TABLE(threads), RECORDS_MAX, {
		FIELD(urs_thread, pid, NONE, DELTA),
		FIELD(urs_thread, tid, NONE, DELTA),
		TEXT(urs_thread, comm),
		FIELD(urs_thread, executable, FILE, PLAIN),
		TEXT(urs_thread, cgroup),
		TEXT(urs_thread, unit),
		TEXT(urs_thread, container),
	} },
	[URS_KIND_EVENT] = { "events", TABLE(events), UINT8_MAX + 1, {
		TEXT(urs_event_type, name),
		NUMBER(urs_event_type, unit),
		NUMBER(urs_event_type, frequency),
		NUMBER(urs_event_type, period),
	} },
	[URS_KIND_ARGUMENTS] = { "arguments", TABLE(arguments), RECORDS_MAX, {
		NUMBER(urs_arguments, count),
		NUMBER(urs_arguments, value[0]),
		NUMBER(urs_arguments, value[1]),
		NUMBER(urs_arguments, value[2]),
		NUMBER(urs_arguments, value[3]),
		NUMBER(urs_arguments, value[4]),
		NUMBER(urs_arguments, value[5]),
		NUMBER(urs_arguments, value[6]),
		NUMBER(urs_arguments, value[7]),
	} },
	[URS_KIND_HEADLINE] = { "headlines", 0, 1, {
		TEXT(urs_profile, source),
		TEXT(urs_profile, command),
		TEXT(urs_profile, hostname),
		NUMBER(urs_profile, start_time),
		NUMBER(urs_profile, end_time),
		NUMBER(urs_profile, wall_offset),
		NUMBER(urs_profile, counters.ring_bytes),
		NUMBER(urs_profile, counters.throttles),
		NUMBER(urs_profile, counters.lost_map_events),
		NUMBER(urs_profile, counters.lost[URS_LOSS_RING_FULL]),
		NUMBER(urs_profile, counters.lost[URS_LOSS_BUSY]),
		NUMBER(urs_profile, counters.lost[URS_LOSS_OTHER]),
	} },
	[URS_KIND_SAMPLE] = { "samples", 0, RECORDS_MAX, {
		FIELD(urs_profile_sample, time, NONE, DELTA),
		FIELD(urs_profile_sample, stack, NODE, DELTA),
		FIELD(urs_profile_sample, thread, THREAD, DELTA),
		FIELD(urs_profile_sample, weight, NONE, DELTA),
		FIELD(urs_profile_sample, arguments, ARGUMENTS, PLAIN),
		NUMBER(urs_profile_sample, cpu),
		FIELD(urs_profile_sample, event, EVENT, PLAIN),
		NUMBER(urs_profile_sample, end),
		NUMBER(urs_profile_sample, count),
		NUMBER(urs_profile_sample, flags),
		TEXT(urs_profile_sample, syscall),
		FIELD(urs_profile_sample, waker_thread, THREAD, PLAIN),
		FIELD(urs_profile_sample, waker_stack, NODE, PLAIN),
		NUMBER(urs_profile_sample, waker_end),
	} },
};

/* clang-format on */
