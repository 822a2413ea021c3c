// SPDX-License-Identifier: GPL-2.0
#include "collect/unwound_sample.h"

#include "base/error.h"

static u16 flags_of(const struct urs_sample *raw)
{
	return (raw->preempted ? URS_SAMPLE_RUNNABLE : 0) |
	       (raw->kernel_chain_cut ? URS_SAMPLE_KERNEL_CHAIN_CUT : 0) |
	       (raw->guest ? URS_SAMPLE_GUEST : 0) |
	       (raw->scaled ? URS_SAMPLE_SCALED : 0);
}

static struct urs_unwound_sample *allocate(const struct urs_record *record,
					   u32 nr_frames)
{
	struct urs_unwound_sample *sample = urs_need(malloc(
		sizeof(*sample) + nr_frames * sizeof(sample->frames[0])));

	*sample = (struct urs_unwound_sample){
		.time = record->time,
		.period = record->sample.period,
		.blocked_count = 1,
		.syscall = record->sample.user.in_syscall ?
				   record->sample.syscall :
				   -1,
		.compat_syscall = record->sample.compat_syscall,
		.cgroup = record->sample.cgroup,
		.pid = record->pid,
		.tid = record->tid,
		.count = record->sample.count,
		.cpu = record->cpu,
		.event = record->sample.event,
		.flags = flags_of(&record->sample),
	};
	memcpy(sample->comm, record->sample.comm, sizeof(sample->comm));
	return sample;
}

static void add_kernel_chain(struct urs_unwound_sample *sample,
			     const struct urs_chain *chain)
{
	for (u32 i = 0; i < chain->count; i++)
		sample->frames[sample->nr_frames++] = (struct urs_frame){
			.ip = chain->addresses[i],
			.mapping = URS_NO_MAPPING,
			.flags = i ? URS_FRAME_RETURN : 0,
			.kind = URS_FRAME_KERNEL,
		};
	sample->nr_kernel_frames = sample->nr_frames;
}

/*
 * The kernel follows frame pointers whether or not the code keeps them, so
 * every caller in its user chain is a guess.
 */
static void add_user_chain(struct urs_unwound_sample *sample,
			   const struct urs_chain *chain)
{
	for (u32 i = 0; i < chain->count; i++) {
		struct urs_frame frame = urs_frame_in_space(
			sample->space, chain->addresses[i],
			i ? URS_FRAME_RETURN | URS_FRAME_GUESSED : 0);

		if (i && frame.kind == URS_FRAME_UNMAPPED)
			break;
		sample->frames[sample->nr_frames++] = frame;
	}
}

/* perf's samples have no task name, and do not mark kernel threads. */
static void identify_task(struct urs_unwound_sample *sample,
			  const struct urs_task_view *task)
{
	bool is_idle = !sample->pid && sample->end == URS_END_NO_USER_REGS;

	if (sample->comm[0])
		return;
	strcpy(sample->comm, is_idle ? "swapper" : task->comm);
	if (sample->end == URS_END_NO_USER_REGS && !task->space->count &&
	    (is_idle || task->comm[0]))
		sample->end = URS_END_KERNEL_THREAD;
}

struct urs_unwound_sample *
urs_unwound_sample_new(struct urs_unwind_context *context,
		       const struct urs_record *record)
{
	const struct urs_sample *raw = &record->sample;
	const struct urs_chain *chains = raw->chains;
	struct urs_backtrace backtrace = { .end = raw->no_user };
	struct urs_unwound_sample *sample;
	struct urs_task_view task;
	bool may_have_names = false;

	urs_processes_find(context->processes, record->pid, record->tid,
			   record->time, &task);
	if (raw->no_user == URS_END_ROOT)
		may_have_names = urs_runtime_unwind(&context->runtimes,
						    context->unwinder,
						    context->info, &task,
						    record, &backtrace);

	sample = allocate(record, backtrace.count +
					  chains[URS_CONTEXT_KERNEL].count +
					  chains[URS_CONTEXT_USER].count);
	sample->end = backtrace.end;
	sample->may_have_names = may_have_names;
	identify_task(sample, &task);
	sample->space = urs_space_ref(task.space);
	sample->executable = task.executable ? urs_object_ref(task.executable) :
					       NULL;

	add_kernel_chain(sample, &chains[URS_CONTEXT_KERNEL]);
	if (raw->no_user == URS_END_FRAME_POINTERS)
		add_user_chain(sample, &chains[URS_CONTEXT_USER]);
	if (backtrace.count)
		memcpy(&sample->frames[sample->nr_frames], backtrace.frames,
		       backtrace.count * sizeof(sample->frames[0]));
	sample->nr_frames += backtrace.count;
	if (context->info->events[raw->event].kind == URS_EVENT_FUNCTION) {
		sample->arguments = urs_new(struct urs_arguments);
		urs_arguments_read(&raw->user, sample->arguments);
	}
	if (context->info->events[raw->event].kind == URS_EVENT_HEAP)
		sample->allocation =
			urs_memdup(&raw->allocation, sizeof(raw->allocation));
	if (raw->no_user == URS_END_ROOT)
		urs_stack_feedback_add(&context->feedback, context->unwinder,
				       task.space, record, &backtrace);
	return sample;
}

struct urs_unwound_sample *
urs_unwound_sample_copy(const struct urs_unwound_sample *sample)
{
	struct urs_unwound_sample *copy =
		urs_memdup(sample, urs_unwound_sample_size(sample));

	copy->waker = NULL;
	urs_space_ref(copy->space);
	if (copy->executable)
		urs_object_ref(copy->executable);
	copy->allocation = NULL; /* a block is allocated only once */
	if (copy->arguments)
		copy->arguments = urs_memdup(sample->arguments,
					     sizeof(*sample->arguments));
	for (u32 i = 0; copy->may_have_names && i < copy->nr_frames; i++)
		if (copy->frames[i].kind == URS_FRAME_NAMED)
			urs_frame_name_ref(copy->frames[i].name);
	return copy;
}

void urs_unwound_sample_free(struct urs_unwound_sample *sample)
{
	if (!sample)
		return;
	urs_space_unref(sample->space);
	if (sample->executable)
		urs_object_unref(sample->executable);
	for (u32 i = 0; sample->may_have_names && i < sample->nr_frames; i++)
		if (sample->frames[i].kind == URS_FRAME_NAMED)
			urs_frame_name_unref(sample->frames[i].name);
	urs_unwound_sample_free(sample->waker);
	free(sample->arguments);
	free(sample->allocation);
	free(sample);
}

void urs_report_check(struct urs_check_counts counts)
{
	urs_note(
		"check: both unwinders reached the root in %llu stacks, and %llu of them differ",
		counts.compared, counts.different);
}
