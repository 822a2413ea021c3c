/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_PROFILE_PROFILE_H
#define URS_PROFILE_PROFILE_H

#include "base/table.h"
#include "model/arguments.h"
#include "model/end.h"
#include "model/info.h"

/*
 * A profile holds all that a report needs, and no stack bytes. Everything
 * but the samples is interned and named by id, where 0 means "none". A record
 * refers only to records made before it. Text is the id of a string, and may
 * be any bytes.
 */

struct urs_file {
	u32 path;
	u32 build_id; /* in hex */
};

struct urs_function {
	u32 name; /* 0 for code without a symbol, known by @file and @start */
	u32 file;
	/*
	 * Its address. An inlined function has the CRC-32 of its parameters
	 * instead, and a process's unnamed JIT code has the pid. One that its
	 * runtime has named has its first line.
	 */
	u64 start;
	u32 parameters; /* "(int) const", to tell overloads apart */
	u32 padding; /* records are compared as bytes, so this stays 0 */
};

enum urs_location_flags {
	URS_LOCATION_KERNEL = 1 << 0,
	URS_LOCATION_JIT = 1 << 1,
	/* The parent node has the same address, and is what this is inside. */
	URS_LOCATION_INLINED = 1 << 2,
	URS_LOCATION_GUESSED = 1 << 3,
	/* A function of that language. Its file is its source, if that is known. */
	URS_LOCATION_PYTHON = 1 << 4,
	URS_LOCATION_JAVA = 1 << 5,
	URS_LOCATION_JAVASCRIPT = 1 << 6,
};

/* A frame as reports show it. */
struct urs_location {
	u64 address; /* as in struct urs_symbol */
	u32 function;
	u32 source;
	u32 line;
	u32 flags; /* enum urs_location_flags */
	/*
	 * The line on which the function is declared, or 0. It is not part of
	 * the function, which must be the same with and without debug info.
	 */
	u32 start_line;
	u32 padding; /* records are compared as bytes, so this stays 0 */
};

/* Stacks form a tree. A stack is the id of its leaf; 0 is the empty one. */
struct urs_node {
	u32 parent;
	u32 location;
};

/* A thread that is renamed, execs or changes cgroup gets another record. */
struct urs_thread {
	u32 pid;
	u32 tid;
	u32 comm;
	u32 executable; /* a file */
	u32 cgroup;
	u32 unit;
	u32 container;
};

struct urs_event_type {
	u32 name;
	u32 unit; /* enum urs_unit */
	u64 frequency; /* what was asked for: this or @period */
	u64 period;
};

enum urs_sample_flags {
	/* A wait on the run queue. Without this flag a wait is blocked time. */
	URS_SAMPLE_RUNNABLE = 1 << 0,
	/* Kernel frames are missing between the user frames and those given. */
	URS_SAMPLE_KERNEL_CHAIN_CUT = 1 << 1,
	/* The thread was running a KVM guest; the stack is the host's. */
	URS_SAMPLE_GUEST = 1 << 2,
	/* Not a sample that was taken, but the weight of lost ones. */
	URS_SAMPLE_LOST = 1 << 3,
	/* The counter was multiplexed, so the weight is an estimate. */
	URS_SAMPLE_SCALED = 1 << 4,
	/* A block so large that it was sure to be sampled: its weight is exact. */
	URS_SAMPLE_CERTAIN = 1 << 5,
	/* A later part of a wait, which does not count as another one. */
	URS_SAMPLE_CONTINUED = 1 << 6,
	/* The wait went on when the recording, or this part of it, ended. */
	URS_SAMPLE_UNFINISHED = 1 << 7,
};

struct urs_profile_sample {
	u64 time; /* ns; off-CPU samples have the start of their wait */
	u64 weight; /* in the event's unit */
	u32 count; /* samples that it stands for: more at a lowered rate */
	u32 stack;
	u32 thread;
	u32 arguments;
	u16 cpu;
	u8 event;
	u8 end; /* enum urs_end */
	u16 flags; /* enum urs_sample_flags */
	/* Equal samples that a report added to this one. Never stored. */
	u16 repeats;
	u32 syscall; /* of a wait: its name */
	/* Who has ended a wait's blocked part, if that was recorded. */
	u32 waker_thread;
	u32 waker_stack;
	u8 waker_end;
};

struct urs_profile {
	u32 source; /* "device", "perf", "perf.data" or "capture" */
	u32 command;
	u32 hostname;
	u64 start_time; /* ns, on the samples' clock */
	u64 end_time;
	s64 wall_offset; /* add it to a time for ns since the epoch; or 0 */
	struct urs_counters counters;

	struct urs_strings strings;
	struct urs_table files;
	struct urs_table functions;
	struct urs_table locations;
	struct urs_table nodes;
	struct urs_table threads;
	struct urs_table events;
	struct urs_table arguments;
	/* Roughly by time. A writer may drop those that it has stored. */
	URS_VEC(struct urs_profile_sample) samples;
};

struct urs_profile *urs_profile_new(void);
void urs_profile_free(struct urs_profile *profile);

/* Returns a location for a frame that stands for no code, such as "[lost]". */
u32 urs_profile_add_label(struct urs_profile *profile, const char *name,
			  u32 flags);

/* Returns @stack with @location as its new leaf. */
static inline u32 urs_profile_push_frame(struct urs_profile *profile, u32 stack,
					 u32 location)
{
	return urs_table_intern(&profile->nodes,
				&(struct urs_node){ stack, location });
}

static inline const char *urs_profile_text(const struct urs_profile *profile,
					   u32 id)
{
	return urs_strings_get(&profile->strings, id);
}

static inline const struct urs_file *
urs_profile_file(const struct urs_profile *profile, u32 id)
{
	return (const struct urs_file *)profile->files.records + id;
}

static inline const struct urs_function *
urs_profile_function(const struct urs_profile *profile, u32 id)
{
	return (const struct urs_function *)profile->functions.records + id;
}

static inline const struct urs_location *
urs_profile_location(const struct urs_profile *profile, u32 id)
{
	return (const struct urs_location *)profile->locations.records + id;
}

static inline const struct urs_node *
urs_profile_node(const struct urs_profile *profile, u32 id)
{
	return (const struct urs_node *)profile->nodes.records + id;
}

static inline const struct urs_thread *
urs_profile_thread(const struct urs_profile *profile, u32 id)
{
	return (const struct urs_thread *)profile->threads.records + id;
}

static inline const struct urs_event_type *
urs_profile_event(const struct urs_profile *profile, u32 id)
{
	return (const struct urs_event_type *)profile->events.records + id;
}

static inline const struct urs_arguments *
urs_profile_arguments(const struct urs_profile *profile, u32 id)
{
	return (const struct urs_arguments *)profile->arguments.records + id;
}

#endif
