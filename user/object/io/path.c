// SPDX-License-Identifier: GPL-2.0
#include "object/io/path.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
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

struct opening {
	struct urs_timed_call errand;
	int root; /* -1 for our own */
	char *path; /* NULL for a link */
	int flags; /* O_NOFOLLOW, or 0 */
	int place; /* an O_PATH descriptor, once the path is resolved */
	int error;
	struct urs_opened file;
};

/* Where openat2() is filtered out: follow no link, and never go up. */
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

static int resolve_with(const struct opening *opening, u64 flags)
{
	struct open_how how = { .flags = PATH_FLAGS | opening->flags,
				.resolve = flags };
	int fd;

	if (opening->root >= 0)
		how.resolve |= RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS;
	fd = (int)syscall(SYS_openat2,
			  opening->root >= 0 ? opening->root : AT_FDCWD,
			  opening->path, &how, sizeof(how));
	return fd < 0 ? -errno : fd;
}

static int resolve(const struct opening *opening)
{
	int fd;

	if (opening->root < 0) {
		fd = open(opening->path, PATH_FLAGS | opening->flags);
		return fd < 0 ? -errno : fd;
	}
	fd = resolve_with(opening, 0);
	if (fd == -ENOSYS || fd == -EPERM || fd == -EAGAIN)
		return walk_beneath(opening->root, opening->path);
	return fd;
}

/* Does not ask the file system's server. */
static dev_t device_of(int place)
{
	struct statx status;

	if (statx(place, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, 0, &status))
		return 0;
	return makedev(status.stx_dev_major, status.stx_dev_minor);
}

/* Through the descriptor: the path may lead elsewhere by now. */
static int reopen(const struct opening *opening)
{
	urs_autofree char *link =
		urs_format("/proc/self/fd/%d", opening->place);
	int fd = open(link, READ_FLAGS);

	if (fd < 0 && errno == ENOENT && opening->root < 0 && opening->path)
		fd = open(opening->path, READ_FLAGS); /* there is no /proc */
	return fd < 0 ? -errno : fd;
}

static int replace_with_copy(struct urs_opened *file)
{
	urs_autoclose int original = file->fd;
	off_t size = file->status.st_size, done = 0;

	file->fd = memfd_create("uregsample-copy", MFD_CLOEXEC);
	file->copied = true;
	if (file->fd < 0)
		return -errno;
	if ((u64)size > URS_IMAGE_COPIES_MAX)
		return -EFBIG;
	while (done < size)
		if (sendfile(file->fd, original, &done, size - done) <= 0)
			return -EIO;
	return 0;
}

/* Their files look regular, but to read one can wait, or have effects. */
static bool is_kernel_interface(u32 filesystem)
{
	return filesystem == PROC_SUPER_MAGIC || filesystem == SYSFS_MAGIC ||
	       filesystem == TRACEFS_MAGIC || filesystem == DEBUGFS_MAGIC;
}

static int open_place(struct opening *opening)
{
	struct urs_opened *file = &opening->file;
	struct statfs filesystem;

	if (fstat(opening->place, &file->status))
		return -errno;
	if (!S_ISREG(file->status.st_mode))
		return S_ISDIR(file->status.st_mode) ? -EISDIR : -ENODEV;
	if (!fstatfs(opening->place, &filesystem))
		file->filesystem = filesystem.f_type;
	if (is_kernel_interface(file->filesystem))
		return -ENODEV;
	file->fd = reopen(opening);
	if (file->fd < 0)
		return file->fd;
	/* Any user can serve one, and leave a page fault waiting for ever. */
	if (file->filesystem == FUSE_SUPER_MAGIC)
		return replace_with_copy(file);
	return 0;
}

static void open_slowly(struct urs_timed_call *errand)
{
	struct opening *opening = container_of(errand, struct opening, errand);

	if (opening->place < 0)
		opening->place = resolve(opening);
	if (opening->place < 0)
		opening->error = opening->place;
	else if (!urs_timed_call_enter(errand, device_of(opening->place)))
		opening->error = -ETIMEDOUT;
	else
		opening->error = open_place(opening);
}

static void free_opening(struct urs_timed_call *errand)
{
	struct opening *opening = container_of(errand, struct opening, errand);

	urs_close_indirect(&opening->root);
	urs_close_indirect(&opening->place);
	urs_close_indirect(&opening->file.fd);
	free(opening->path);
	free(opening);
}

static struct opening *new_opening(void)
{
	struct opening *opening = urs_new(struct opening);

	opening->errand.run = open_slowly;
	opening->errand.discard = free_opening;
	opening->root = opening->place = opening->file.fd = -1;
	return opening;
}

/* FUSE can serve a block device too, so only an open file tells. */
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
static int finish(struct opening *opening, u64 lookup, struct urs_opened *file)
{
	dev_t device = opening->place >= 0 ? device_of(opening->place) : 0;
	int error = opening->error;

	file->fd = -1;
	if (!error && is_known_disk(device)) {
		error = open_place(opening);
	} else if (!error) {
		if (urs_timed_call_run(&opening->errand, device ?: lookup))
			return -ETIMEDOUT;
		error = opening->error;
	}
	if (!error) {
		if (major(device) && !opening->file.copied)
			__atomic_store_n(slot_of_disk(device), device,
					 __ATOMIC_RELAXED);
		*file = opening->file;
		opening->file.fd = -1;
	}
	free_opening(&opening->errand);
	return error;
}

static u64 folder_key(u32 pid, const char *path)
{
	return URS_PLACE_LOOKUP |
	       crc32_z(pid, (const u8 *)path, urs_text_basename(path) - path);
}

static int open_with(u32 pid, const char *path, int flags,
		     struct urs_opened *file)
{
	struct opening *opening = new_opening();

	opening->flags = flags;
	opening->path = urs_strdup(path);
	if (pid) {
		urs_autofree char *link = urs_format("/proc/%u/root", pid);

		opening->root = open(link, PATH_FLAGS | O_DIRECTORY);
		opening->error = opening->root < 0 ? -ENOENT : 0;
	}
	if (!opening->error)
		opening->place = resolve_with(opening, RESOLVE_CACHED);
	if (opening->place == -ENOENT)
		opening->error = -ENOENT;
	return finish(opening, folder_key(pid, path), file);
}

int urs_path_open_file(u32 pid, const char *path, struct urs_opened *file)
{
	return open_with(pid, path, 0, file);
}

int urs_path_open_link(const char *link, struct urs_opened *file)
{
	struct opening *opening = new_opening();

	opening->place = open(link, PATH_FLAGS);
	opening->error = opening->place < 0 ? -errno : 0;
	return finish(opening, folder_key(0, link), file);
}

struct urs_image *urs_opened_map(const struct urs_opened *file)
{
	return file->copied ? urs_image_map_copy(file->fd) :
			      urs_image_map(file->fd);
}

int urs_path_open(u32 pid, const char *path, int flags)
{
	struct urs_opened file;
	int error = open_with(pid, path, flags, &file);

	if (error)
		return error;
	if (!file.copied || (u64)file.status.st_size <= SMALL_COPY_MAX)
		return file.fd;
	close(file.fd);
	return -EFBIG;
}

struct urs_image *urs_path_map(u32 pid, const char *path)
{
	struct urs_image *image;
	struct urs_opened file;
	int error = urs_path_open_file(pid, path, &file);

	if (error) {
		errno = -error;
		return NULL;
	}
	image = urs_opened_map(&file);
	close(file.fd);
	return image;
}

char *urs_path_beside(const char *path, const char *name)
{
	ptrdiff_t folder = name[0] == '/' ? 0 : urs_text_basename(path) - path;

	return urs_format("%.*s%s", (int)folder, path, name);
}
