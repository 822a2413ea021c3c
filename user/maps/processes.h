/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_MAPS_PROCESSES_H
#define URS_MAPS_PROCESSES_H

#include "maps/execution.h"
#include "maps/space.h"
#include "source/source.h"

/*
 * The history of processes: a sample sees the mappings and thread name of its
 * own time. History is kept for one second before the last round.
 */
struct urs_processes;

/* Borrowed until the next update. */
struct urs_task_view {
	struct urs_space *space; /* empty if the process is not known */
	struct urs_object *executable; /* or NULL */
	const char *comm; /* or "" */
	struct urs_execution *execution; /* NULL if the process is not known */
};

struct urs_processes *urs_processes_new(void);
/* All references to its spaces and objects must have been dropped. */
void urs_processes_free(struct urs_processes *processes);

/* Applies the round's changes. Appends to @gone the pids that it forgets. */
void urs_processes_update(struct urs_processes *processes,
			  const struct urs_round *round, struct urs_ids *gone);

/* Any number of threads may ask at once, between updates. */
void urs_processes_find(const struct urs_processes *processes, u32 pid, u32 tid,
			u64 time, struct urs_task_view *view);

#endif
