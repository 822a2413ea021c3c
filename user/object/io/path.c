// SPDX-License-Identifier: GPL-2.0
#include "object/io/path.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <string.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <zlib.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/map.h"
#include "base/text.h"
#include "object/io/timed_call.h"

#define PATH_FLAGS (O_PATH | O_CLOEXEC)
#define READ_FLAGS (O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK)
#define SMALL_COPY_MAX (4 * MIB)
#define DISKS_MAX 64

#ifndef RESOLVE_CACHED
#define RESOLVE_CACHED 0x20
#endif

enum purpose {
	TO_READ,
	TO_MAP,
	TO_STAT,
};

struct request {
	struct urs_timed_call call;
	int root; /* -1 for our own */
	char *path; /* NULL for a link */
	int flags; /* O_NOFOLLOW, or 0 */
	enum purpose purpose;
	int path_fd; /* an O_PATH descriptor, once the path is resolved */
	int error;
	struct urs_opened file;
};

/* For when seccomp refuses openat2(): follows no symbolic link and no "..". */
static int walk_beneath(int root, const char *path)
{
	urs_autofree char *copy = urs_strdup(path);
	int fd = fcntl(root, F_DUPFD_CLOEXEC, 0);
	char *rest = copy, *name;

	while (fd >= 0 && (name = strsep(&rest, "/"))) {
		urs_autoclose int parent = fd;

		if (!strcmp(name, ".."))
			return -EXDEV;
		fd = openat(parent, *name ? name : ".",
			    PATH_FLAGS | O_NOFOLLOW);
	}
	return fd < 0 ? -ENOENT : fd;
}

static int resolve_with(const struct request *request, u64 flags)
{
	struct open_how how = { .flags = PATH_FLAGS | request->flags,
				.resolve = flags };
	int fd;

	if (request->root >= 0)
		how.resolve |= RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS;
	fd = (int)syscall(SYS_openat2,
			  request->root >= 0 ? request->root : AT_FDCWD,
			  request->path, &how, sizeof(how));
	return fd < 0 ? -errno : fd;
}

static int resolve(const struct request *request)
{
	int fd;

	if (request->root < 0) {
		fd = open(request->path, PATH_FLAGS | request->flags);
		return fd < 0 ? -errno : fd;
	}
	fd = resolve_with(request, 0);
	if (fd == -ENOSYS || fd == -EPERM || fd == -EAGAIN)
		return walk_beneath(request->root, request->path);
	return fd;
}

/* Returns the device from the kernel's cache, without asking a server. */
static dev_t device_of(int path_fd)
{
	struct statx status;

	if (statx(path_fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, 0, &status))
		return 0;
	return makedev(status.stx_dev_major, status.stx_dev_minor);
}

static int reopen(const struct request *request)
{
	int fd = urs_reopen(request->path_fd);

	if (fd < 0 && errno == ENOENT && request->root < 0 && request->path)
		fd = open(request->path, READ_FLAGS); /* there is no /proc */
	return fd < 0 ? -errno : fd;
}

/*
 * Files on these file systems look regular, but reading one can block or have
 * side effects.
 */
static bool is_kernel_interface(u32 filesystem)
{
	return filesystem == PROC_SUPER_MAGIC || filesystem == SYSFS_MAGIC ||
	       filesystem == TRACEFS_MAGIC || filesystem == DEBUGFS_MAGIC;
}

static int open_resolved(struct request *request)
{
	struct urs_opened *file = &request->file;
	struct statfs filesystem;

	if (fstat(request->path_fd, &file->status))
		return -errno;
	if (request->purpose == TO_STAT)
		return 0;
	if (!S_ISREG(file->status.st_mode))
		return S_ISDIR(file->status.st_mode) ? -EISDIR : -ENODEV;
	if (!fstatfs(request->path_fd, &filesystem))
		file->filesystem = filesystem.f_type;
	if (is_kernel_interface(file->filesystem))
		return -ENODEV;
	file->fd = reopen(request);
	if (file->fd < 0)
		return file->fd;
	return urs_remote_copy(file, request->purpose == TO_MAP);
}

static void resolve_and_open(struct urs_timed_call *call)
{
	struct request *request = container_of(call, struct request, call);

	if (request->path_fd < 0)
		request->path_fd = resolve(request);
	if (request->path_fd < 0)
		request->error = request->path_fd;
	else if (urs_timed_call_set_key(call, device_of(request->path_fd)))
		request->error = -ETIMEDOUT;
	else
		request->error = open_resolved(request);
}

static void free_request(struct urs_timed_call *call)
{
	struct request *request = container_of(call, struct request, call);

	urs_close_indirect(&request->root);
	urs_close_indirect(&request->path_fd);
	urs_close_indirect(&request->file.fd);
	free(request->path);
	free(request);
}

static struct request *new_request(void)
{
	struct request *request = urs_new(struct request);

	request->call.run = resolve_and_open;
	request->call.discard = free_request;
	request->root = request->path_fd = request->file.fd = -1;
	return request;
}

/*
 * Remembers devices on which an open file has shown a local disk. The device
 * number alone cannot tell, since FUSE can serve a block device.
 */
static dev_t *slot_of_disk(dev_t device)
{
	static dev_t disks[DISKS_MAX];

	return &disks[urs_hash_u64(device) % DISKS_MAX];
}

static bool is_known_disk(dev_t device)
{
	return device && __atomic_load_n(slot_of_disk(device),
					 __ATOMIC_RELAXED) == device;
}

/* A file on a disk, whose path the kernel has cached, needs no thread. */
static int finish(struct request *request, u64 key, struct urs_opened *file)
{
	dev_t device = request->path_fd >= 0 ? device_of(request->path_fd) : 0;
	int error = request->error;

	file->fd = -1;
	if (!error && is_known_disk(device)) {
		error = open_resolved(request);
	} else if (!error) {
		if (urs_timed_call_run(&request->call, device ?: key))
			return -ETIMEDOUT;
		error = request->error;
	}
	if (!error) {
		if (major(device) && request->file.filesystem &&
		    request->file.filesystem != FUSE_SUPER_MAGIC)
			__atomic_store_n(slot_of_disk(device), device,
					 __ATOMIC_RELAXED);
		*file = request->file;
		request->file.fd = -1;
	}
	free_request(&request->call);
	return error;
}

static u64 folder_key(u32 pid, const char *path)
{
	return URS_TIMED_CALL_LOOKUP |
	       crc32_z(pid, (const u8 *)path, urs_text_basename(path) - path);
}

static int open_with(u32 pid, const char *path, int flags, enum purpose purpose,
		     struct urs_opened *file)
{
	struct request *request = new_request();

	request->flags = flags;
	request->purpose = purpose;
	request->path = urs_strdup(path);
	if (pid) {
		urs_autofree char *link = urs_format("/proc/%u/root", pid);

		request->root = open(link, PATH_FLAGS | O_DIRECTORY);
		request->error = request->root < 0 ? -ENOENT : 0;
	}
	if (!request->error)
		request->path_fd = resolve_with(request, RESOLVE_CACHED);
	if (request->path_fd == -ENOENT)
		request->error = -ENOENT;
	return finish(request, folder_key(pid, path), file);
}

int urs_path_open_file(u32 pid, const char *path, struct urs_opened *file)
{
	return open_with(pid, path, 0, TO_MAP, file);
}

int urs_path_open_link(const char *link, struct urs_opened *file)
{
	struct request *request = new_request();

	request->purpose = TO_MAP;
	request->path_fd = open(link, PATH_FLAGS);
	request->error = request->path_fd < 0 ? -errno : 0;
	return finish(request, folder_key(0, link), file);
}

int urs_opened_map(const struct urs_opened *file, struct urs_image **image)
{
	int error = file->copied ? urs_image_map_copy(file->fd, image) :
				   urs_image_map(file->fd, image);

	if (!error && file->copied)
		(*image)->original = file->status;
	return error;
}

bool urs_path_was_overwritten(u32 pid, const char *path, const struct stat *old)
{
	struct urs_opened file;

	return !open_with(pid, path, 0, TO_STAT, &file) &&
	       file.status.st_ino == old->st_ino &&
	       (file.status.st_size != old->st_size ||
		memcmp(&file.status.st_mtim, &old->st_mtim,
		       sizeof(old->st_mtim)) != 0);
}

int urs_path_open(u32 pid, const char *path, int flags)
{
	struct urs_opened file;
	int error = open_with(pid, path, flags, TO_READ, &file);

	if (error)
		return error;
	if (!file.copied || (u64)file.status.st_size <= SMALL_COPY_MAX)
		return file.fd;
	close(file.fd);
	return -EFBIG;
}

int urs_path_open_image(u32 pid, const char *path, struct urs_image **image)
{
	struct urs_opened file;
	int error = urs_path_open_file(pid, path, &file);

	if (error)
		return error;
	error = urs_opened_map(&file, image);
	close(file.fd);
	return error;
}

struct urs_image *urs_path_map(u32 pid, const char *path)
{
	struct urs_image *image = NULL;

	return urs_path_open_image(pid, path, &image) ? NULL : image;
}

char *urs_path_beside(const char *path, const char *name)
{
	ptrdiff_t folder = name[0] == '/' ? 0 : urs_text_basename(path) - path;

	return urs_format("%.*s%s", (int)folder, path, name);
}
