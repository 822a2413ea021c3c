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
#include "base/text.h"
#include "object/io/path.h"

#define LINKS_MAX 40

/*
 * Where a symbolic link leads, also if nothing is there yet. The caller's
 * stat() has shown that the kernel lets us follow it.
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
static int create_temporary(struct urs_output *output, mode_t mode)
{
	urs_autofree char *folder = urs_path_beside(output->target, ".");
	int fd = -1;

	if (!access("/proc/self/fd", X_OK))
		fd = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
	if (fd >= 0)
		return fd;
	output->temporary = temporary_name(output->target);
	return open(output->temporary, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC,
		    mode);
}

/* /dev/stdout and its like lead to a file that someone else has opened. */
static bool names_a_descriptor(const char *path)
{
	return urs_text_starts_with(path, "/dev/std") ||
	       urs_text_starts_with(path, "/dev/fd/") ||
	       urs_text_starts_with(path, "/proc/");
}

static int open_descriptor(const char *path, mode_t mode,
			   struct urs_output *output)
{
	struct stat status;
	bool exists;
	int fd;

	if (!strcmp(path, "-"))
		return fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	exists = !stat(path, &status);
	if (!exists && (errno != ENOENT || !*path))
		return -1;
	if (exists && (!S_ISREG(status.st_mode) || names_a_descriptor(path)))
		return open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
	if (exists && faccessat(AT_FDCWD, path, W_OK, AT_EACCESS))
		return -1;
	output->target = follow_links(path);
	fd = create_temporary(output, mode);
	if (fd >= 0 && exists)
		fchmod(fd, status.st_mode & ACCESSPERMS);
	return fd;
}

int urs_output_open(const char *path, mode_t mode, struct urs_output *output)
{
	int fd, error;

	*output = (struct urs_output){
		.name = urs_strdup(strcmp(path, "-") ? path :
						       "standard output"),
	};
	fd = open_descriptor(path, mode, output);
	if (fd >= 0) {
		output->file = urs_need(fdopen(fd, "w"));
		return 0;
	}
	error = urs_fail_errno("%s: cannot write", output->name);
	urs_output_close(output);
	return error;
}

static int put_in_place(struct urs_output *output)
{
	if (!output->temporary) {
		urs_autofree char *self =
			urs_format("/proc/self/fd/%d", fileno(output->file));

		output->temporary = temporary_name(output->target);
		if (linkat(AT_FDCWD, self, AT_FDCWD, output->temporary,
			   AT_SYMLINK_FOLLOW))
			return -1;
	}
	return rename(output->temporary, output->target);
}

int urs_output_commit(struct urs_output *output)
{
	if (fflush(output->file) || ferror(output->file) ||
	    (output->target && put_in_place(output)))
		return urs_fail_errno("%s: cannot write", output->name);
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
	free(output->name);
	free(output->target);
	free(output->temporary);
	*output = (struct urs_output){};
}
