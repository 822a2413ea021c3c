/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_COLLECT_TRACE_H
#define URS_COLLECT_TRACE_H

#include "maps/processes.h"
#include "model/arguments.h"
#include "unwind/unwind.h"

/* A record that is unwound, and no longer needs its source. */
struct urs_trace {
	u64 time;
	u64 period;
	u64 cgroup;
	u32 pid;
	u32 tid;
	u32 count;
	u16 cpu;
	u8 event;
	u8 end; /* enum urs_end */
	char comm[URS_COMM_SIZE];
	struct urs_space *space; /* NULL: not a sample, but a switch-in */
	struct urs_object *executable;
	struct urs_arguments *arguments; /* or NULL */
	/* Leaf first, so the kernel's come first. */
	u32 nr_frames;
	u32 nr_kernel_frames;
	struct urs_frame frames[];
};

struct urs_traces {
	URS_VEC(struct urs_trace *) list;
};

/* What a thread needs to make traces. */
struct urs_tracer {
	const struct urs_source_info *info;
	const struct urs_processes *processes;
	struct urs_unwinder *unwinder;
};

/* @record is a sample or a switch-in. */
struct urs_trace *urs_trace_new(const struct urs_tracer *tracer,
				const struct urs_record *record);
void urs_trace_free(struct urs_trace *trace);

static inline size_t urs_trace_size(const struct urs_trace *trace)
{
	return sizeof(*trace) + trace->nr_frames * sizeof(trace->frames[0]);
}

/* With --unwinder=check, says how the engines compared. */
void urs_report_check(struct urs_check_counts counts);

#endif
