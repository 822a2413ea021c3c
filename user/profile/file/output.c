// SPDX-License-Identifier: GPL-2.0
#include "profile/file/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/file.h"
#include "base/map.h"
#include "base/parse.h"
#include "base/text.h"
#include "object/io/path.h"

#define LINKS_MAX 40

static int cannot_write(const struct urs_output *output)
{
	return urs_fail_errno("%s: cannot write", output->name);
}

/*
 * Resolves symbolic links, even if nothing is there yet. The caller's
 * stat() has shown that the kernel lets us follow them.
 */
static char *follow_links(const char *path)
{
	char *target = urs_strdup(path), link[PATH_MAX];

	for (int i = 0; i < LINKS_MAX; i++) {
		ssize_t length = readlink(target, link, sizeof(link) - 1);
		char *next;

		if (length < 0)
			break;
		link[length] = '\0';
		next = urs_path_beside(target, link);
		free(target);
		target = next;
	}
	return target;
}

static char *temporary_name(const char *target)
{
	urs_autofree char *name = urs_format(".uregsample-%d-%llx.part",
					     getpid(), urs_clock_now());

	return urs_path_beside(target, name);
}

/* A file without a name leaves nothing behind if we are killed. */
static int create_temporary(struct urs_output *output, mode_t mode, int *fd)
{
	urs_autofree char *folder = urs_path_beside(output->target, ".");

	*fd = -1;
	if (!access("/proc/self/fd", X_OK))
		*fd = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
	if (*fd >= 0)
		return 0;
	output->temporary = temporary_name(output->target);
	*fd = open(output->temporary, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC,
		   mode);
	return *fd < 0 ? cannot_write(output) : 0;
}

/* /dev/stdout and similar paths lead to a file that is already open. */
static bool names_a_descriptor(const char *path)
{
	return urs_text_starts_with(path, "/dev/std") ||
	       urs_text_starts_with(path, "/dev/fd/") ||
	       urs_text_starts_with(path, "/proc/");
}

static int open_descriptor(const char *path, mode_t mode,
			   struct urs_output *output, int *fd)
{
	struct stat status;
	bool exists;
	int error;

	if (!strcmp(path, "-")) {
		*fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
		return *fd < 0 ? cannot_write(output) : 0;
	}
	exists = !stat(path, &status);
	if (!exists && (errno != ENOENT || !*path))
		return cannot_write(output);
	if (exists && (!S_ISREG(status.st_mode) || names_a_descriptor(path))) {
		*fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
		return *fd < 0 ? cannot_write(output) : 0;
	}
	if (exists && faccessat(AT_FDCWD, path, W_OK, AT_EACCESS))
		return cannot_write(output);
	output->target = follow_links(path);
	error = create_temporary(output, mode, fd);
	if (!error && exists)
		fchmod(*fd, status.st_mode & ACCESSPERMS);
	return error;
}

int urs_output_open(const char *path, mode_t mode, struct urs_output *output)
{
	int fd, error;

	*output = (struct urs_output){
		.name = urs_strdup(strcmp(path, "-") ? path :
						       "standard output"),
	};
	error = open_descriptor(path, mode, output, &fd);
	if (error)
		urs_output_close(output);
	else
		output->file = urs_need(fdopen(fd, "w"));
	return error;
}

/*
 * The name is what must be locked, as the file may not exist and gets replaced.
 * A byte of the folder, chosen by the name's hash, stands for it: unlike a lock
 * file, that leaves nothing behind. A folder takes only shared locks, so we take
 * one and then look for another holder.
 */
static int lock_name(struct urs_output *output, const char *folder)
{
	struct flock byte = { .l_type = F_RDLCK, .l_len = 1 };
	u64 hash = 0;

	for (const char *at = urs_text_basename(output->target); *at; at++)
		hash = urs_hash_u64(hash + (u8)*at);
	byte.l_start = (off_t)(hash >> 2);
	output->lock_fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (output->lock_fd < 0 || fcntl(output->lock_fd, F_OFD_SETLK, &byte))
		return 0;
	byte.l_type = F_WRLCK;
	if (fcntl(output->lock_fd, F_OFD_GETLK, &byte) ||
	    byte.l_type == F_UNLCK)
		return 0;
	return urs_fail(
		-EBUSY,
		"%s: another recording is writing to it: choose another file with -o",
		output->name);
}

/* Only where the user could have made the file, so that sudo grants no more. */
static void give_to_sudo_user(const struct urs_output *output,
			      const char *folder)
{
	const char *uid_text = getenv("SUDO_UID"),
		   *gid_text = getenv("SUDO_GID");
	struct stat status;
	u64 uid, gid;

	if (geteuid() || !uid_text || !gid_text ||
	    urs_parse_count(uid_text, &uid) ||
	    urs_parse_count(gid_text, &gid) || stat(folder, &status))
		return;
	if (status.st_uid != uid && !(status.st_mode & 0002) &&
	    (status.st_gid != gid || !(status.st_mode & 0020)))
		return;
	if (fchown(fileno(output->file), uid, gid))
		urs_warn("%s stays root's: %s", output->name, strerror(errno));
}

int urs_output_open_recording(const char *path, mode_t mode,
			      struct urs_output *output)
{
	urs_autofree char *folder = NULL;
	int error = urs_output_open(path, mode, output);

	if (error || !output->target)
		return error;
	folder = urs_path_beside(output->target, ".");
	output->is_recording = true;
	error = lock_name(output, folder);
	if (error)
		urs_output_close(output);
	else
		give_to_sudo_user(output, folder);
	return error;
}

static int keep_former_file(const struct urs_output *output)
{
	urs_autofree char *old = urs_format("%s.old", output->target);
	struct stat status;

	if (stat(output->target, &status) || !status.st_size ||
	    !rename(output->target, old))
		return 0;
	return urs_fail_errno("cannot keep the former file as %s", old);
}

static int rename_to_target(struct urs_output *output)
{
	int error;

	if (!output->temporary) {
		urs_autofree char *self =
			urs_format("/proc/self/fd/%d", fileno(output->file));

		output->temporary = temporary_name(output->target);
		if (linkat(AT_FDCWD, self, AT_FDCWD, output->temporary,
			   AT_SYMLINK_FOLLOW))
			return cannot_write(output);
	}
	error = output->is_recording ? keep_former_file(output) : 0;
	if (error)
		return error;
	return rename(output->temporary, output->target) ?
		       cannot_write(output) :
		       0;
}

int urs_output_commit(struct urs_output *output)
{
	int error;

	if (fflush(output->file) || ferror(output->file))
		return cannot_write(output);
	error = output->target ? rename_to_target(output) : 0;
	if (error)
		return error;
	free(output->target);
	free(output->temporary);
	output->target = NULL;
	output->temporary = NULL;
	return 0;
}

void urs_output_close(struct urs_output *output)
{
	if (output->file) {
		fclose(output->file);
		if (output->temporary)
			unlink(output->temporary);
	}
	if (output->is_recording)
		urs_close_indirect(&output->lock_fd);
	free(output->name);
	free(output->target);
	free(output->temporary);
	*output = (struct urs_output){};
}
