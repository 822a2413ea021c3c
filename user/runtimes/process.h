/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_RUNTIMES_PROCESS_H
#define URS_RUNTIMES_PROCESS_H

#include "base/map.h"
#include "maps/live_memory.h"
#include "maps/processes.h"
#include "unwind/stepper.h"
#include "unwind/unwind.h"

/* A process in which a runtime was recognised. Valid during attach() only. */
struct urs_runtime_process {
	const struct urs_source_info *info;
	u32 pid;
	struct urs_object *executable; /* or NULL */
	const struct urs_space *space;
	const struct urs_mapping *mapping; /* code of the recognised file */
	struct urs_live_memory *memory; /* this stays valid until detach() */
};

/* One sample of such a process. */
struct urs_runtime_sample {
	const struct urs_record *record;
	const struct urs_space *space;
	/* For rewrite() to change: the user frames, leaf first, and their end. */
	struct urs_frame_list *frames;
	enum urs_end end;
};

/*
 * A runtime whose frames only its process can explain, such as an interpreter.
 * It keeps state from a process's first sample until its exec or exit; a child
 * of fork() gets its own. All calls for one sample are made under a lock of the
 * process, so the state needs no other. Samples come roughly in time order.
 */
struct urs_process_runtime {
	/* Whether the file holds the runtime. Any thread; asked of every file. */
	bool (*recognises)(struct urs_object *object);
	/* Returns the state, or NULL to leave the process alone. */
	void *(*attach)(const struct urs_runtime_process *process);
	void (*detach)(void *state);

	/* The rest is optional, and is called in this order for each sample. */
	void (*begin)(void *state, const struct urs_record *record);
	/* As in struct urs_stepper. */
	bool (*step)(void *state, struct urs_frame_step *step);
	/*
	 * May add, remove and replace frames; see urs_named_frame(). Their names
	 * must stay alive until the runtime's next call.
	 */
	void (*rewrite)(void *state, struct urs_runtime_sample *sample);
};

/* One thread's state: zeroed at first, but for @runtimes, which ends with NULL. */
struct urs_runtime_unwinder {
	const struct urs_process_runtime *const *runtimes;
	struct urs_map recognised; /* by object id: a bit for each runtime */
	struct urs_frame_list frames;
};

void urs_runtime_unwinder_free(struct urs_runtime_unwinder *runtimes);

/*
 * Like urs_unwind(), with the help of the process's runtimes. The caller gets a
 * reference to the name of each named frame. Returns whether there may be any.
 */
bool urs_runtime_unwind(struct urs_runtime_unwinder *runtimes,
			struct urs_unwinder *unwinder,
			const struct urs_source_info *info,
			const struct urs_task_view *task,
			const struct urs_record *record,
			struct urs_backtrace *backtrace);

#endif
