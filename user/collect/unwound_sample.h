/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_COLLECT_UNWOUND_SAMPLE_H
#define URS_COLLECT_UNWOUND_SAMPLE_H

#include "collect/stack_feedback.h"
#include "maps/processes.h"
#include "model/arguments.h"
#include "profile/profile.h"
#include "runtimes/process.h"
#include "unwind/unwind.h"

/* A sample with its frames. It no longer points into its source's memory. */
struct urs_unwound_sample {
	u64 time;
	u64 period;
	u64 runnable; /* the part of a wait's @period that followed its wake-up */
	u32 blocked_count; /* how often the other part counts */
	s32 syscall; /* or -1 */
	bool compat_syscall;
	struct urs_unwound_sample *waker; /* of a wait, which owns it; or NULL */
	u64 cgroup;
	u32 pid;
	u32 tid;
	u32 count;
	u16 cpu;
	u8 event;
	u8 end; /* enum urs_end */
	u16 flags; /* enum urs_sample_flags */
	bool may_have_names; /* it holds a reference to each frame's name */
	char comm[URS_COMM_SIZE];
	struct urs_space *space;
	struct urs_object *executable; /* or NULL */
	struct urs_arguments *arguments; /* of a URS_EVENT_FUNCTION, else NULL */
	struct urs_allocation *allocation; /* of a URS_EVENT_HEAP, else NULL */
	/* Leaf first, so the kernel's frames precede the user's. */
	u32 nr_frames;
	u32 nr_kernel_frames;
	struct urs_frame frames[];
};

/* What one thread needs in order to unwind samples. */
struct urs_unwind_context {
	const struct urs_source_info *info;
	const struct urs_processes *processes;
	struct urs_unwinder *unwinder;
	struct urs_runtime_unwinder runtimes;
	struct urs_stack_feedback feedback;
};

/* Unwinds @record, whose type is URS_RECORD_SAMPLE. */
struct urs_unwound_sample *
urs_unwound_sample_new(struct urs_unwind_context *context,
		       const struct urs_record *record);
/* The copy has no waker. */
struct urs_unwound_sample *
urs_unwound_sample_copy(const struct urs_unwound_sample *sample);
void urs_unwound_sample_free(struct urs_unwound_sample *sample);

static inline size_t
urs_unwound_sample_size(const struct urs_unwound_sample *sample)
{
	return sizeof(*sample) + sample->nr_frames * sizeof(sample->frames[0]);
}

/* Prints the result of --unwinder=check. */
void urs_report_check(struct urs_check_counts counts);

#endif
