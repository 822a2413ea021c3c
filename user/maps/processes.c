// SPDX-License-Identifier: GPL-2.0
#include "maps/processes.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/map.h"
#include "maps/moved_text.h"

/* How long old state is kept, since records can arrive a round late. */
#define HISTORY NSEC_PER_SEC
#define ANCESTORS_MAX 16

/* A period in which mappings were added, but none was replaced. */
struct epoch {
	u64 since;
	struct urs_space *space;
	struct urs_object *executable;
	struct urs_execution *execution;
};

struct name {
	u64 since;
	char comm[URS_COMM_SIZE];
};

struct thread {
	u64 exited_at; /* 0 while it runs */
	URS_VEC(struct name) names;
};

/* The history of one pid, which successive processes may have had. */
struct process {
	URS_VEC(struct epoch) epochs;
	struct urs_map threads;
	u32 parent; /* 0 if the fork was not seen */
	u64 exec_time; /* 0 after the search for text that was moved earlier */
};

/* Marks a thread whose state before @time can be freed once it is old. */
struct expiry {
	u64 time;
	u32 pid;
	u32 tid;
};

struct urs_processes {
	struct urs_objects *objects;
	struct urs_space *empty;
	struct urs_map by_pid;
	URS_VEC(struct expiry) expiries;
	u64 last_round;
};

struct urs_processes *urs_processes_new(void)
{
	struct urs_processes *processes = urs_new(struct urs_processes);

	processes->objects = urs_objects_new();
	processes->empty = urs_space_new();
	return processes;
}

static struct urs_execution *new_execution(u32 pid, u64 time)
{
	struct urs_execution *execution = urs_new(struct urs_execution);

	*execution = (struct urs_execution){ pid, time };
	return execution;
}

static void unref_execution(struct urs_execution *execution)
{
	if (--execution->references)
		return;
	if (execution->data)
		execution->data->free(execution->data);
	free(execution);
}

static void drop_epochs(struct process *process, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		struct epoch *epoch = &process->epochs.items[i];

		unref_execution(epoch->execution);
		urs_space_unref(epoch->space);
		if (epoch->executable)
			urs_object_unref(epoch->executable);
	}
	urs_vec_remove(&process->epochs, 0, count);
}

static void free_thread(struct thread *thread)
{
	urs_vec_free(&thread->names);
	free(thread);
}

static void free_process(struct process *process)
{
	drop_epochs(process, process->epochs.count);
	urs_vec_free(&process->epochs);
	urs_map_for_each(slot, &process->threads)
		free_thread(slot->pointer);
	urs_map_free(&process->threads);
	free(process);
}

void urs_processes_free(struct urs_processes *processes)
{
	if (!processes)
		return;
	urs_map_for_each(slot, &processes->by_pid)
		free_process(slot->pointer);
	urs_map_free(&processes->by_pid);
	urs_vec_free(&processes->expiries);
	urs_space_unref(processes->empty);
	urs_objects_free(processes->objects);
	free(processes);
}

static const char *comm_at(const struct process *process, u32 tid, u64 time)
{
	const struct thread *thread =
		urs_map_get_pointer(&process->threads, tid);
	size_t at = thread ? thread->names.count : 0;

	if (!at)
		return "";
	while (at > 1 && thread->names.items[at - 1].since > time)
		at--;
	return thread->names.items[at - 1].comm;
}

void urs_processes_find(const struct urs_processes *processes, u32 pid, u32 tid,
			u64 time, struct urs_task_view *view)
{
	const struct process *process =
		urs_map_get_pointer(&processes->by_pid, pid);
	size_t at = process ? process->epochs.count : 0;

	while (at && process->epochs.items[at - 1].since > time)
		at--;
	if (!at) {
		*view = (struct urs_task_view){ processes->empty, NULL, "" };
		return;
	}
	view->space = process->epochs.items[at - 1].space;
	view->executable = process->epochs.items[at - 1].executable;
	view->execution = process->epochs.items[at - 1].execution;
	view->comm = comm_at(process, tid, time);
}

static void add_expiry(struct urs_processes *processes, u64 time, u32 pid,
		       u32 tid)
{
	*urs_vec_push(&processes->expiries) = (struct expiry){ time, pid, tid };
}

static struct epoch *begin_epoch(struct process *process, u64 time,
				 struct urs_space *space,
				 struct urs_object *executable,
				 struct urs_execution *execution)
{
	struct epoch epoch = { time, urs_space_ref(space),
			       executable ? urs_object_ref(executable) : NULL,
			       execution };

	execution->references++;
	*urs_vec_push(&process->epochs) = epoch;
	return urs_vec_last(&process->epochs);
}

static struct process *process_of(struct urs_processes *processes,
				  const struct urs_change *change)
{
	struct process *process =
		urs_map_get_pointer(&processes->by_pid, change->pid);

	if (process)
		return process;
	process = urs_new(struct process);
	begin_epoch(process, change->time, processes->empty, NULL,
		    new_execution(change->pid, change->time));
	urs_map_set_pointer(&processes->by_pid, change->pid, process);
	return process;
}

static struct thread *running_thread(struct process *process, u32 tid)
{
	struct thread *thread = urs_map_get_pointer(&process->threads, tid);

	if (!thread) {
		thread = urs_new(struct thread);
		urs_map_set_pointer(&process->threads, tid, thread);
	}
	thread->exited_at = 0;
	return thread;
}

static void name_thread(struct process *process,
			const struct urs_change *change, const char *comm)
{
	struct thread *thread = running_thread(process, change->tid);
	struct name name = { change->time };

	/* Copy first: the push may move the memory that @comm points to. */
	strncpy(name.comm, comm, sizeof(name.comm) - 1);
	*urs_vec_push(&thread->names) = name;
}

static void end_thread(struct thread *thread, u64 time)
{
	thread->exited_at = urs_max(time, 1);
}

/* Ends the threads of @pid and starts a new epoch, as after fork or exec. */
static void replace_process(struct urs_processes *processes, u32 pid, u64 time,
			    const struct urs_task_view *start)
{
	struct process *process = urs_map_get_pointer(&processes->by_pid, pid);

	urs_map_for_each(slot, &process->threads) {
		end_thread(slot->pointer, time);
		add_expiry(processes, time, pid, slot->key);
	}
	begin_epoch(process, time, start ? start->space : processes->empty,
		    start ? start->executable : NULL, new_execution(pid, time));
}

static bool is_mapped_already(const struct urs_space *space,
			      const struct urs_mapping *mapping)
{
	const struct urs_mapping *old = urs_space_find(space, mapping->start);

	return old && old->object == mapping->object &&
	       old->end >= mapping->end &&
	       (!old->object ||
		urs_mapping_offset(old, mapping->start) == mapping->offset);
}

static void add_mapping(struct process *process, u64 time,
			const struct urs_mapping *mapping)
{
	struct epoch *epoch = urs_vec_last(&process->epochs);

	if (is_mapped_already(epoch->space, mapping))
		return;
	if (epoch->since != time &&
	    urs_space_overlaps(epoch->space, mapping->start, mapping->end))
		epoch = begin_epoch(process, time, epoch->space,
				    epoch->executable, epoch->execution);
	epoch->space = urs_space_map(epoch->space, mapping);
}

static void add_anonymous(struct urs_processes *processes,
			  struct process *process,
			  const struct urs_change *change,
			  const struct urs_mapping *mapping)
{
	const struct epoch *epoch = urs_vec_last(&process->epochs);
	u32 pid = change->map.file.pid;
	struct urs_moved_text moved = {};

	urs_moved_text_find(epoch->space, mapping, pid, epoch->executable,
			    &moved);
	/* A scan of /proc gives the exec and all mappings the same time. */
	if (pid && change->time == process->exec_time) {
		process->exec_time = 0;
		urs_moved_text_scan(processes->objects, pid, &moved);
	}
	add_mapping(process, change->time, mapping);
	urs_vec_for_each(text, &moved.mappings) {
		struct epoch *last;

		add_mapping(process, change->time, text);
		/* The scan may have seen no code of the program's own file. */
		last = urs_vec_last(&process->epochs);
		if (!last->executable)
			last->executable = urs_object_ref(text->object);
	}
	urs_moved_text_free(&moved);
}

static bool has_root(u32 pid)
{
	urs_autofree char *link = urs_format("/proc/%u/root", pid);
	char first;

	return readlink(link, &first, 1) > 0;
}

/*
 * A process in a container may exit before its mappings are read. The nearest
 * ancestor that still runs is likely to see the same files.
 */
static struct urs_object *get_object(struct urs_processes *processes,
				     const struct process *process,
				     const struct urs_file_ref *file,
				     u64 *offset)
{
	struct urs_object *object =
		urs_objects_get_mapped(processes->objects, file, offset);
	struct urs_file_ref inherited = *file;

	if (!file->pid || !urs_object_is_missing(object) || has_root(file->pid))
		return object;
	for (int i = 0; process && process->parent && i < ANCESTORS_MAX; i++) {
		inherited.pid = process->parent;
		if (has_root(inherited.pid)) {
			urs_object_unref(object);
			return urs_objects_get_mapped(processes->objects,
						      &inherited, offset);
		}
		process =
			urs_map_get_pointer(&processes->by_pid, inherited.pid);
	}
	return object;
}

static void map(struct urs_processes *processes, struct process *process,
		const struct urs_change *change)
{
	const struct urs_file_ref *file = &change->map.file;
	struct urs_mapping mapping = { file->start, file->end,
				       change->map.offset };
	struct epoch *epoch;

	running_thread(process, change->tid);
	if (file->path)
		mapping.object =
			get_object(processes, process, file, &mapping.offset);
	if (urs_mapping_is_file(&mapping))
		add_mapping(process, change->time, &mapping);
	else
		add_anonymous(processes, process, change, &mapping);
	epoch = urs_vec_last(&process->epochs);
	if (mapping.object && (!epoch->executable || change->map.is_program)) {
		struct urs_object *replaced = epoch->executable;

		epoch->executable = mapping.object;
		mapping.object = replaced;
	}
	if (mapping.object)
		urs_object_unref(mapping.object);
}

static void apply(struct urs_processes *processes,
		  const struct urs_change *change)
{
	struct process *process = process_of(processes, change);
	struct urs_task_view parent;

	switch (change->type) {
	case URS_CHANGE_MAP:
		map(processes, process, change);
		break;
	case URS_CHANGE_FORK:
		urs_processes_find(processes, change->parent.pid,
				   change->parent.tid, UINT64_MAX, &parent);
		if (change->pid == change->tid) {
			replace_process(processes, change->pid, change->time,
					&parent);
			process->parent = change->parent.pid;
		}
		name_thread(process, change, parent.comm);
		break;
	case URS_CHANGE_EXEC:
		replace_process(processes, change->pid, change->time, NULL);
		process->exec_time = change->time;
		name_thread(process, change, change->comm);
		break;
	case URS_CHANGE_COMM:
		name_thread(process, change, change->comm);
		break;
	default:
		end_thread(running_thread(process, change->tid), change->time);
		break;
	}
	add_expiry(processes, change->time, change->pid, change->tid);
}

static void expire_thread(struct process *process, u32 tid, u64 limit)
{
	struct thread *thread = urs_map_get_pointer(&process->threads, tid);
	size_t old = 0;

	if (!thread)
		return;
	if (thread->exited_at && thread->exited_at <= limit) {
		free_thread(thread);
		urs_map_remove(&process->threads, tid);
		return;
	}
	while (old + 1 < thread->names.count &&
	       thread->names.items[old + 1].since <= limit)
		old++;
	urs_vec_remove(&thread->names, 0, old);
}

static void expire(struct urs_processes *processes, const struct expiry *expiry,
		   u64 limit, struct urs_ids *gone)
{
	struct process *process =
		urs_map_get_pointer(&processes->by_pid, expiry->pid);
	size_t old = 0;

	if (!process)
		return;
	expire_thread(process, expiry->tid, limit);
	if (!process->threads.count) {
		free_process(process);
		urs_map_remove(&processes->by_pid, expiry->pid);
		*urs_vec_push(&gone->list) = expiry->pid;
		return;
	}
	while (old + 1 < process->epochs.count &&
	       process->epochs.items[old + 1].since <= limit)
		old++;
	drop_epochs(process, old);
}

static void forget_history(struct urs_processes *processes,
			   struct urs_ids *gone)
{
	u64 limit = processes->last_round - HISTORY;
	size_t done = 0;

	if (processes->last_round <= HISTORY)
		return;
	while (done < processes->expiries.count &&
	       processes->expiries.items[done].time <= limit)
		expire(processes, &processes->expiries.items[done++], limit,
		       gone);
	urs_vec_remove(&processes->expiries, 0, done);
}

void urs_processes_update(struct urs_processes *processes,
			  const struct urs_round *round, struct urs_ids *gone)
{
	forget_history(processes, gone);
	for (size_t i = 0; i < round->nr_changes; i++) {
		const struct urs_change *change = &round->changes[i];

		if (change->type == URS_CHANGE_CGROUP)
			continue;
		if (change->type != URS_CHANGE_LOST) {
			apply(processes, change);
			continue;
		}
		urs_map_for_each(slot, &processes->by_pid)
			replace_process(processes, slot->key, change->time,
					NULL);
	}
	if (!round->partial)
		processes->last_round = round->time;
}
