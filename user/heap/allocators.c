// SPDX-License-Identifier: GPL-2.0
#include "heap/allocators.h"

#include <errno.h>
#include <fcntl.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/error.h"
#include "base/file.h"
#include "heap/probes.h"
#include "object/content.h"
#include "source/device/heap.h"
#include "source/tracking/proc_scan.h"

/* More than the longest instruction. */
#define COMPARED_SIZE 16

void urs_allocators_free(struct urs_allocators *allocators)
{
	urs_map_free(&allocators->examined);
	urs_map_free(&allocators->probed);
}

static bool is_first_time(struct urs_map *seen, u64 key)
{
	bool is_new = !urs_map_get(seen, key);

	urs_map_set(seen, key, true);
	return is_new;
}

/*
 * An object may hold a copy of its file, but the kernel needs the file itself.
 * Nothing is opened yet, as the target can make its path lead to any device.
 */
static int find_original(const struct urs_file_ref *file)
{
	const int flags = O_PATH | O_CLOEXEC;
	urs_autofree char *mapped = urs_format("/proc/%u/map_files/%llx-%llx",
					       file->pid, file->start,
					       file->end);
	urs_autofree char *rooted =
		urs_format("/proc/%u/root%s", file->pid, file->path);
	int fd = file->pid ? open(mapped, flags) : -1;

	if (fd < 0 && file->pid)
		fd = open(rooted, flags);
	return fd >= 0 ? fd : open(file->path, flags);
}

/* In any other file, a probe might land inside an instruction. */
static bool has_same_code(int fd, const struct urs_image *image,
			  const struct urs_heap_probes *probes)
{
	urs_vec_for_each(probe, &probes->list) {
		u8 code[COMPARED_SIZE];

		if (probe->offset + sizeof(code) > image->size ||
		    pread(fd, code, sizeof(code), (off_t)probe->offset) !=
			    sizeof(code) ||
		    memcmp(code, image->bytes + probe->offset, sizeof(code)) !=
			    0)
			return false;
	}
	return true;
}

/* Returns 1, 0 if the file has its probes already, or -errno. */
static int insert(struct urs_allocators *allocators,
		  const struct urs_file_ref *file,
		  const struct urs_image *image,
		  const struct urs_heap_probes *probes)
{
	urs_autoclose int path_fd = find_original(file);
	urs_autoclose int fd = -1;
	struct stat status;

	if (path_fd < 0 || fstat(path_fd, &status))
		return urs_fail_errno("open");
	if (!S_ISREG(status.st_mode) || (size_t)status.st_size != image->size)
		return urs_fail(-ESTALE, "the file has changed");
	fd = urs_reopen(path_fd);
	if (fd < 0)
		return urs_fail_errno("open");
	if (!has_same_code(fd, image, probes))
		return urs_fail(-ESTALE, "the file has changed");
	if (!is_first_time(&allocators->probed,
			   urs_hash_u64(status.st_dev) + status.st_ino))
		return 0;
	return urs_device_add_probes(allocators->session_fd, fd,
				     probes->list.items, probes->list.count) ?:
		       1;
}

static void add_file(struct urs_allocators *allocators,
		     const struct urs_file_ref *file, bool is_late)
{
	struct urs_heap_probes probes = {};
	struct urs_objects *objects;
	struct urs_object *object;
	int result = 0;

	if (!is_first_time(&allocators->examined,
			   XXH64(file->path, strlen(file->path),
				 urs_hash_u64(file->device + file->generation) +
					 file->inode)))
		return;
	objects = urs_objects_new();
	object = urs_objects_get(objects, file);
	if (!urs_object_is_jit(object) && !urs_object_check(object))
		result = urs_heap_probes_find(object, &probes);
	if (probes.list.count)
		result = insert(allocators, file, urs_object_image(object),
				&probes);
	/* The last round is read after the session has stopped. */
	if (is_late && (result > 0 || result == -EBADFD))
		urs_warn(
			"%s has an allocator that was found only once it ran, so its first allocations are missing: name the file in the command",
			file->path);
	else if (result < 0)
		urs_warn("%s: its allocations are missing: %s", file->path,
			 urs_error_text());
	urs_vec_free(&probes.list);
	urs_object_unref(object);
	urs_objects_free(objects);
}

void urs_allocators_add_path(struct urs_allocators *allocators,
			     const char *path)
{
	add_file(allocators, &(struct urs_file_ref){ .path = path }, false);
}

void urs_allocators_add_round(void *context, const struct urs_round *round)
{
	struct urs_allocators *allocators = context;

	for (size_t i = 0; i < round->nr_changes; i++) {
		const struct urs_change *change = &round->changes[i];

		if (change->type == URS_CHANGE_MAP && change->map.file.path &&
		    change->map.file.path[0] == '/')
			add_file(allocators, &change->map.file,
				 change->time > allocators->start_time);
	}
}

void urs_allocators_add_processes(struct urs_allocators *allocators,
				  const struct urs_ids *pids)
{
	struct urs_round round = { .time = UINT64_MAX };
	struct urs_change_queue queue = {};

	urs_vec_for_each(pid, &pids->list)
		urs_proc_scan(*pid, 0, &queue);
	urs_change_queue_release(&queue, NULL, NULL, &round);
	urs_allocators_add_round(allocators, &round);
	urs_change_queue_free(&queue);
}
