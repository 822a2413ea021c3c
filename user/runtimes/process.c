// SPDX-License-Identifier: GPL-2.0
/* Finds the runtimes of a process, keeps their state and calls them. */
#include "runtimes/process.h"

#include <pthread.h>

#define RUNTIMES_MAX 8
/* Keeps an answer of "none" from being 0, which a map cannot store. */
#define ASKED BIT_ULL(RUNTIMES_MAX)
#define RECOGNISED_MAX 16384

struct attachment {
	const struct urs_process_runtime *runtime;
	struct urs_live_memory *memory;
	void *state;
};

struct process {
	struct urs_execution_data data;
	struct urs_stepper stepper;
	pthread_mutex_t lock; /* for what follows */
	u64 searched_space; /* the id of the last space that was searched */
	u64 offered; /* a bit for each runtime whose attach() has run */
	URS_VEC(struct attachment) attached;
};

/* What the functions below need of a sample. */
struct request {
	struct urs_runtime_unwinder *runtimes;
	const struct urs_source_info *info;
	const struct urs_task_view *task;
	const struct urs_record *record;
};

void urs_runtime_unwinder_free(struct urs_runtime_unwinder *runtimes)
{
	urs_map_free(&runtimes->recognised);
	urs_vec_free(&runtimes->frames.list);
}

/* Returns a bit for each runtime that recognises the mapping's file. */
static u64 runtimes_in(struct urs_runtime_unwinder *runtimes,
		       const struct urs_mapping *mapping)
{
	u64 found;

	if (!urs_mapping_is_file(mapping))
		return 0;
	found = urs_map_get(&runtimes->recognised,
			    urs_object_id(mapping->object));
	if (found)
		return found & ~ASKED;
	for (int i = 0; runtimes->runtimes[i]; i++)
		if (runtimes->runtimes[i]->recognises(mapping->object))
			found |= BIT_ULL(i);
	if (runtimes->recognised.count == RECOGNISED_MAX)
		urs_map_free(&runtimes->recognised);
	urs_map_set(&runtimes->recognised, urs_object_id(mapping->object),
		    found | ASKED);
	return found;
}

static bool has_runtime(struct urs_runtime_unwinder *runtimes,
			const struct urs_space *space)
{
	for (u32 i = 0; i < space->count; i++)
		if (runtimes_in(runtimes, &space->mappings[i]))
			return true;
	return false;
}

static void free_process(struct urs_execution_data *data)
{
	struct process *process = container_of(data, struct process, data);

	urs_vec_for_each(attachment, &process->attached) {
		attachment->runtime->detach(attachment->state);
		urs_live_memory_free(attachment->memory);
	}
	urs_vec_free(&process->attached);
	free(process);
}

static bool step_by_runtimes(struct urs_stepper *stepper,
			     struct urs_frame_step *step)
{
	struct process *process =
		container_of(stepper, struct process, stepper);

	urs_vec_for_each(attachment, &process->attached)
		if (attachment->runtime->step &&
		    attachment->runtime->step(attachment->state, step))
			return true;
	return false;
}

/* Returns NULL for a process of native code alone, which takes no lock. */
static struct process *process_of(const struct request *request)
{
	struct urs_execution *execution = request->task->execution;
	const struct urs_space *space = request->task->space;
	struct urs_execution_data *data;
	struct process *process;

	if (!execution || __atomic_load_n(&execution->native_space,
					  __ATOMIC_RELAXED) == space->id)
		return NULL;
	data = __atomic_load_n(&execution->data, __ATOMIC_ACQUIRE);
	if (data)
		return container_of(data, struct process, data);
	if (!has_runtime(request->runtimes, space)) {
		__atomic_store_n(&execution->native_space, space->id,
				 __ATOMIC_RELAXED);
		return NULL;
	}
	process = urs_new(struct process);
	*process = (struct process){ { free_process },
				     { step_by_runtimes },
				     PTHREAD_MUTEX_INITIALIZER };
	if (__atomic_compare_exchange_n(&execution->data, &data, &process->data,
					false, __ATOMIC_ACQ_REL,
					__ATOMIC_ACQUIRE))
		return process;
	free(process);
	return container_of(data, struct process, data);
}

static void attach(struct process *process, const struct request *request,
		   const struct urs_process_runtime *runtime,
		   const struct urs_mapping *mapping)
{
	const struct urs_runtime_process description = {
		.info = request->info,
		.pid = request->record->pid,
		.executable = request->task->executable,
		.space = request->task->space,
		.mapping = mapping,
		.memory = urs_live_memory_new(
			request->info->live ? request->task->execution : NULL,
			request->record->tid, mapping),
	};
	void *state = runtime->attach(&description);

	if (state)
		*urs_vec_push(&process->attached) =
			(struct attachment){ runtime, description.memory,
					     state };
	else
		urs_live_memory_free(description.memory);
}

static void attach_new_runtimes(struct process *process,
				const struct request *request)
{
	const struct urs_space *space = request->task->space;

	for (u32 i = 0; i < space->count; i++) {
		const struct urs_mapping *mapping = &space->mappings[i];
		u64 found = runtimes_in(request->runtimes, mapping) &
			    ~process->offered;

		process->offered |= found;
		for (; found; found &= found - 1)
			attach(process, request,
			       request->runtimes
				       ->runtimes[__builtin_ctzll(found)],
			       mapping);
	}
	process->searched_space = space->id;
}

static void rewrite(struct process *process, const struct request *request,
		    struct urs_backtrace *backtrace)
{
	struct urs_frame_list *frames = &request->runtimes->frames;
	struct urs_runtime_sample sample = { request->record,
					     request->task->space, frames,
					     backtrace->end };

	frames->list.count = 0;
	if (backtrace->count)
		memcpy(urs_vec_extend(&frames->list, backtrace->count),
		       backtrace->frames,
		       backtrace->count * sizeof(*backtrace->frames));
	urs_vec_for_each(attachment, &process->attached)
		if (attachment->runtime->rewrite)
			attachment->runtime->rewrite(attachment->state,
						     &sample);
	urs_vec_for_each(frame, &frames->list)
		if (frame->kind == URS_FRAME_NAMED)
			urs_frame_name_ref(frame->name);
	*backtrace = (struct urs_backtrace){ frames->list.items,
					     frames->list.count, sample.end };
}

bool urs_runtime_unwind(struct urs_runtime_unwinder *runtimes,
			struct urs_unwinder *unwinder,
			const struct urs_source_info *info,
			const struct urs_task_view *task,
			const struct urs_record *record,
			struct urs_backtrace *backtrace)
{
	const struct request request = { runtimes, info, task, record };
	struct process *process;

	process = process_of(&request);
	if (likely(!process)) {
		urs_unwind(unwinder, task->space, &record->sample.user,
			   backtrace);
		return false;
	}
	pthread_mutex_lock(&process->lock);
	if (process->searched_space != task->space->id)
		attach_new_runtimes(process, &request);
	urs_vec_for_each(attachment, &process->attached)
		if (attachment->runtime->begin)
			attachment->runtime->begin(attachment->state, record);
	urs_unwinder_set_stepper(unwinder, &process->stepper);
	urs_unwind(unwinder, task->space, &record->sample.user, backtrace);
	urs_unwinder_set_stepper(unwinder, NULL);
	rewrite(process, &request, backtrace);
	pthread_mutex_unlock(&process->lock);
	return true;
}
