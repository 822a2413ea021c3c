// SPDX-License-Identifier: GPL-2.0
#include "object/find/locate.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "object/elf/elf.h"
#include "object/find/debuginfod.h"
#include "object/io/path.h"

#define BCACHEFS_MAGIC 0xca451a4e
#define DESCRIPTORS_SEARCHED 1024
/* A server stamps files by its own clock. */
#define REMOTE_CLOCK_SLACK (5 * NSEC_PER_SEC)

struct candidate {
	struct urs_opened opened;
	struct urs_image *image;
	/*
	 * Opened through a link in /proc/PID, so it cannot have been replaced.
	 */
	bool via_proc;
};

/*
 * On these file systems, stat() gives each layer or subvolume its own device.
 */
static bool has_many_devices(u32 filesystem)
{
	return filesystem == OVERLAYFS_SUPER_MAGIC ||
	       filesystem == BTRFS_SUPER_MAGIC || filesystem == BCACHEFS_MAGIC;
}

static bool is_mapped_as(const struct candidate *found,
			 const struct urs_file_ref *file)
{
	u64 device = found->opened.mapped_device,
	    inode = found->opened.mapped_inode;

	if (!found->opened.copied)
		urs_mapping_inode(found->image->bytes, &device, &inode);
	return device == file->device && inode == file->inode;
}

static bool has_inode(const struct candidate *found,
		      const struct urs_file_ref *file)
{
	if (found->opened.status.st_ino == file->inode &&
	    (!file->device || found->opened.status.st_dev == file->device ||
	     has_many_devices(found->opened.filesystem)))
		return true;
	return is_mapped_as(found, file);
}

/* An inode number is used again as soon as its file is deleted. */
static bool has_generation(const struct candidate *found,
			   const struct urs_file_ref *file)
{
	long generation = 0;

	if (!file->generation || found->opened.copied ||
	    urs_filesystem_is_remote(found->opened.filesystem) ||
	    ioctl(found->opened.fd, FS_IOC_GETVERSION, &generation))
		return true;
	return (u32)generation == (u32)file->generation;
}

static bool is_after(const struct timespec *time, u64 limit)
{
	return time->tv_sec > 0 &&
	       time->tv_sec * NSEC_PER_SEC + time->tv_nsec > limit;
}

/*
 * A new hard link, such as perf's cache makes, changes the ctime too. A file
 * whose mtime precedes its creation still has its package's date, so it has
 * only been linked.
 */
static bool was_only_linked(const struct urs_opened *opened)
{
	struct statx status;

	return opened->status.st_nlink > 1 &&
	       !statx(opened->fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC,
		      STATX_BTIME, &status) &&
	       (status.stx_mask & STATX_BTIME) &&
	       opened->status.st_mtime < status.stx_btime.tv_sec;
}

static bool was_written_since(const struct candidate *found, u64 time)
{
	if (!time)
		return false;
	if (urs_filesystem_is_remote(found->opened.filesystem))
		time += REMOTE_CLOCK_SLACK;
	/* A change in the future only shows that a clock is wrong. */
	if (!is_after(&found->opened.status.st_ctim, time) ||
	    is_after(&found->opened.status.st_ctim,
		     urs_clock_read(CLOCK_REALTIME) + REMOTE_CLOCK_SLACK))
		return false;
	/* Deleting a file changes its ctime; "cp -p" keeps an old mtime. */
	return is_after(&found->opened.status.st_mtim, time) ||
	       !(found->via_proc || was_only_linked(&found->opened));
}

static bool is_the_file(const struct candidate *found,
			const struct urs_file_ref *file)
{
	if (file->build_id.size)
		return urs_image_has_build_id(found->image, &file->build_id);
	if (file->inode &&
	    !(has_inode(found, file) && has_generation(found, file)))
		return false;
	return !was_written_since(found, file->seen_at);
}

struct search {
	const struct urs_file_ref *file;
	struct urs_image *image;
	int error; /* the most telling error so far */
};

/* Each try_ function returns true if the search is over. */
static bool try_candidate(struct search *search, struct candidate *found,
			  int error)
{
	urs_autoclose int fd = found->opened.fd;

	if (!error)
		error = urs_opened_map(&found->opened, &found->image) ?:
									-ESTALE;
	if (found->image && is_the_file(found, search->file)) {
		search->image = found->image;
		return true;
	}
	urs_image_unref(found->image);
	if (error == -ETIMEDOUT || (!found->via_proc && error != -ENOENT))
		search->error = error;
	return error == -ETIMEDOUT;
}

static bool try_path(struct search *search, u32 pid)
{
	struct candidate found = {};
	int error = urs_path_open_file(pid, search->file->path, &found.opened);

	return try_candidate(search, &found, error);
}

static bool try_proc_link(struct search *search, const char *link)
{
	struct candidate found = { .via_proc = true };
	int error = urs_path_open_link(link, &found.opened);

	return try_candidate(search, &found, error);
}

/* map_files needs CAP_CHECKPOINT_RESTORE or CAP_SYS_ADMIN. */
static bool try_mapping(struct search *search)
{
	const struct urs_file_ref *file = search->file;
	urs_autofree char *link = urs_format("/proc/%u/map_files/%llx-%llx",
					     file->pid, file->start, file->end);

	return try_proc_link(search, link);
}

static bool try_link_to_file(struct search *search, const char *link)
{
	const struct urs_file_ref *file = search->file;
	char target[PATH_MAX];
	ssize_t length = readlink(link, target, sizeof(target) - 1);

	if (length <= 0)
		return false;
	target[length] = '\0';
	return urs_text_starts_with(target, file->path) &&
	       try_proc_link(search, link);
}

/* Without privileges, these links still lead to a deleted file or a memfd. */
static bool try_open_files(struct search *search)
{
	u32 pid = search->file->pid;
	urs_autofree char *program = urs_format("/proc/%u/exe", pid);
	urs_autofree char *folder = urs_format("/proc/%u/fd", pid);
	const struct dirent *entry;
	DIR *files;

	if (try_link_to_file(search, program))
		return true;
	files = opendir(folder);
	if (!files)
		return false;
	for (int i = 0; !search->image && i < DESCRIPTORS_SEARCHED; i++) {
		urs_autofree char *link = NULL;

		entry = readdir(files);
		if (!entry)
			break;
		link = urs_format("%s/%s", folder, entry->d_name);
		try_link_to_file(search, link);
	}
	closedir(files);
	return search->image;
}

char *urs_perf_cache_path(const struct urs_build_id *id, const char *kind)
{
	const char *folder = getenv("PERF_BUILDID_DIR"), *home = getenv("HOME");
	urs_autofree char *hex = urs_text_hex(id->bytes, id->size);

	if (!id->size || (!folder && !home))
		return NULL;
	return urs_format("%s%s/.build-id/%.2s/%s/%s", folder ? folder : home,
			  folder ? "" : "/.debug", hex, hex + 2, kind);
}

struct urs_image *urs_locate_cached(const struct urs_build_id *id,
				    const char *kind)
{
	urs_autofree char *path = urs_perf_cache_path(id, kind);

	return path ? urs_image_if_build_id(urs_path_map(0, path), id) : NULL;
}

static bool try_files(struct search *search)
{
	u32 pid = search->file->pid;

	if (!pid)
		return try_path(search, 0);
	return try_mapping(search) || try_path(search, pid) ||
	       try_path(search, 0) || try_open_files(search);
}

int urs_locate_file(const struct urs_file_ref *file, struct urs_image **image)
{
	struct search search = { .file = file, .error = -ENOENT };

	if (!try_files(&search))
		search.image = urs_locate_cached(&file->build_id, "elf");
	/* Only a finished recording can afford to wait for a download. */
	if (!search.image && !file->pid)
		search.image = urs_debuginfod_fetch(&file->build_id,
						    URS_DEBUGINFOD_EXECUTABLE);
	*image = search.image;
	return search.image ? 0 : search.error;
}
