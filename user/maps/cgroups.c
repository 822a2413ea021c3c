// SPDX-License-Identifier: GPL-2.0
/*
 * A cgroup's id is the inode number of its folder. Ids are not reused and
 * cgroups cannot be renamed, so a path stays valid. A cgroup may be removed
 * before its samples are named, so each is recorded early: by a scan of the
 * tree, or when the source reports its creation.
 */
#include "maps/cgroups.h"

#include <fts.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/map.h"
#include "maps/cgroup_path.h"
#include "source/host.h"

/* The fewest new cgroups that cause a scan, which forgets removed ones. */
#define NEW_GROUPS_PER_SCAN 1024

struct group {
	u64 last_seen; /* the number of a scan */
	char path[];
};

struct urs_cgroups {
	char *mount; /* NULL without cgroup v2 */

	pthread_mutex_t lock;
	struct urs_map by_id;
	u64 scans;
	size_t limit; /* on @by_id, until the next scan */

	struct urs_cgroup result;
};

static struct group *add_group(struct urs_cgroups *cgroups, u64 id,
			       const char *path)
{
	struct group *group = urs_map_get_pointer(&cgroups->by_id, id);

	if (!group) {
		group = urs_alloc(1, sizeof(*group) + strlen(path) + 1);
		memcpy(group->path, path, strlen(path) + 1);
		urs_map_set_pointer(&cgroups->by_id, id, group);
	}
	group->last_seen = cgroups->scans;
	return group;
}

static void scan(struct urs_cgroups *cgroups)
{
	char *const roots[] = { cgroups->mount, NULL };
	const int flags = FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT;
	FTS *tree = cgroups->mount ? fts_open(roots, flags, NULL) : NULL;
	const FTSENT *entry;

	if (!tree)
		return;
	while ((entry = fts_read(tree)))
		if (entry->fts_info == FTS_D)
			add_group(cgroups, entry->fts_ino,
				  entry->fts_level ?
					  entry->fts_path +
						  strlen(cgroups->mount) :
					  "/");
	fts_close(tree);
}

/* A removed cgroup is kept for one more scan, for samples still in flight. */
static void rescan(struct urs_cgroups *cgroups)
{
	struct urs_map kept = {};
	size_t existing = 0;

	cgroups->scans++;
	scan(cgroups);
	urs_map_for_each(slot, &cgroups->by_id) {
		struct group *group = slot->pointer;

		existing += group->last_seen == cgroups->scans;
		if (cgroups->scans - group->last_seen <= 1)
			urs_map_set_pointer(&kept, slot->key, group);
		else
			free(group);
	}
	urs_map_free(&cgroups->by_id);
	cgroups->by_id = kept;
	cgroups->limit = kept.count + urs_max(existing, NEW_GROUPS_PER_SCAN);
}

struct urs_cgroups *urs_cgroups_new_recorded(void)
{
	struct urs_cgroups *cgroups = urs_new(struct urs_cgroups);

	pthread_mutex_init(&cgroups->lock, NULL);
	cgroups->limit = SIZE_MAX;
	return cgroups;
}

struct urs_cgroups *urs_cgroups_new(void)
{
	struct urs_cgroups *cgroups = urs_cgroups_new_recorded();

	cgroups->mount = urs_host_cgroup_mount();
	rescan(cgroups);
	return cgroups;
}

static void free_result(struct urs_cgroup *result)
{
	free(result->path);
	free(result->unit);
	free(result->container);
}

void urs_cgroups_free(struct urs_cgroups *cgroups)
{
	if (!cgroups)
		return;
	urs_map_for_each(slot, &cgroups->by_id)
		free(slot->pointer);
	urs_map_free(&cgroups->by_id);
	free_result(&cgroups->result);
	pthread_mutex_destroy(&cgroups->lock);
	free(cgroups->mount);
	free(cgroups);
}

void urs_cgroups_update(struct urs_cgroups *cgroups,
			const struct urs_round *round)
{
	pthread_mutex_lock(&cgroups->lock);
	if (cgroups->by_id.count >= cgroups->limit)
		rescan(cgroups);
	for (size_t i = 0; i < round->nr_changes; i++) {
		const struct urs_change *change = &round->changes[i];

		if (change->type == URS_CHANGE_CGROUP)
			add_group(cgroups, change->cgroup.id,
				  change->cgroup.path);
	}
	pthread_mutex_unlock(&cgroups->lock);
}

const struct urs_cgroup *urs_cgroups_find(struct urs_cgroups *cgroups, u64 id)
{
	struct urs_cgroup *result = &cgroups->result;

	free_result(result);
	pthread_mutex_lock(&cgroups->lock);
	/*
	 * Not every source reports new cgroups. An id that is not found gets
	 * "".
	 */
	if (!urs_map_get(&cgroups->by_id, id))
		scan(cgroups);
	result->path = urs_strdup(add_group(cgroups, id, "")->path);
	pthread_mutex_unlock(&cgroups->lock);
	result->unit = urs_cgroup_path_unit(result->path);
	result->container = urs_cgroup_path_container(result->path);
	return result;
}
