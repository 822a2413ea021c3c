/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SOURCE_HOST_H
#define URS_SOURCE_HOST_H

#include "base/parse.h"
#include "model/info.h"
#include "source/config.h"

/* Facts about the running machine that every live source needs. */

/* The samples' clock: CLOCK_MONOTONIC outside any time namespace. */
u64 urs_host_now(void);
/* CLOCK_REALTIME minus the samples' clock. A suspend or a new date changes it. */
s64 urs_host_wall_offset(void);
/* Fills in the machine, the host name and the wall clock's offset. */
void urs_host_describe(struct urs_source_info *info);
int urs_host_online_cpus(struct urs_ids *cpus);
/* Fails unless the machine has all of @cpus, online or not. */
int urs_host_check_cpus(const struct urs_ids *cpus);
/* Where cgroup v2 is mounted, or NULL. The caller frees it. */
char *urs_host_cgroup_mount(void);
/* Opens the folder of a cgroup, named as in struct urs_source_config. */
int urs_host_open_cgroup(const char *name, int *fd);

/* Appends the numbers among the names in a folder of /proc. */
void urs_host_list_ids(const char *folder, struct urs_ids *ids);

/* What /proc/TID/status says of a thread. */
struct urs_task_status {
	char state; /* 'R', 'S', 'Z', ... */
	u32 pid;
	u32 parent;
	u32 uid; /* the real one */
};

/* Returns false if the thread is gone. */
bool urs_task_status_read(u32 tid, struct urs_task_status *status);
/* The process that a thread belongs to; 0 if it is gone. */
u32 urs_host_process_of(u32 tid);
/* False where perf_event is a cgroup v1 controller, with ids of its own. */
bool urs_host_perf_has_cgroup2(void);

#endif
