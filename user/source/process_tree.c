// SPDX-License-Identifier: GPL-2.0
#include "source/process_tree.h"

#include "base/file.h"
#include "base/map.h"
#include "source/host.h"

static bool descends_from(const struct urs_map *parents, u32 pid,
			  const struct urs_ids *roots)
{
	/* A pid that was reused during the scan could make a circle. */
	for (size_t steps = 0; pid && steps < parents->count; steps++) {
		if (pid == (u32)getpid())
			return false;
		pid = urs_map_get(parents, pid);
		if (urs_ids_contain(roots, pid))
			return true;
	}
	return false;
}

void urs_find_descendants(const struct urs_ids *roots, struct urs_ids *found)
{
	struct urs_map parents = {};
	struct urs_task_status status;
	struct urs_ids all = {};

	if (!roots->list.count)
		return;
	urs_host_list_ids("/proc", &all);
	urs_vec_for_each(pid, &all.list)
		if (urs_task_status_read(*pid, &status) && status.parent)
			urs_map_set(&parents, *pid, status.parent);
	urs_vec_for_each(pid, &all.list)
		if (!urs_ids_contain(roots, *pid) &&
		    descends_from(&parents, *pid, roots))
			*urs_vec_push(&found->list) = *pid;
	urs_vec_free(&all.list);
	urs_map_free(&parents);
}

void urs_find_processes_of(u32 uid, struct urs_ids *found)
{
	struct urs_task_status status;
	struct urs_ids all = {};

	urs_host_list_ids("/proc", &all);
	urs_vec_for_each(pid, &all.list)
		if (*pid != (u32)getpid() &&
		    urs_task_status_read(*pid, &status) && status.uid == uid)
			*urs_vec_push(&found->list) = *pid;
	urs_vec_free(&all.list);
}
