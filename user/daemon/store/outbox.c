// SPDX-License-Identifier: GPL-2.0
#include "daemon/store/outbox.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/file.h"

static char *outbox_path(const char *folder, const char *name)
{
	return urs_format("%s/.unsent/%s", folder, name);
}

int urs_outbox_add(const char *folder, const struct urs_profile_name *name)
{
	urs_autofree char *outbox = outbox_path(folder, "");
	urs_autofree char *path = outbox_path(folder, name->text);
	urs_autoclose int fd = -1;

	if (mkdir(outbox, 0750) && errno != EEXIST)
		return urs_fail_errno("%s", outbox);
	fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0640);
	return fd < 0 && errno != EEXIST ? urs_fail_errno("%s", path) : 0;
}

int urs_outbox_remove(const char *folder, const struct urs_profile_name *name)
{
	urs_autofree char *path = outbox_path(folder, name->text);

	return unlink(path) ? urs_fail_errno("cannot delete %s", path) : 0;
}

struct urs_outbox_progress
urs_outbox_progress(const char *folder, const struct urs_profile_name *name)
{
	urs_autofree char *path = outbox_path(folder, name->text);
	struct urs_outbox_progress progress = {};
	urs_autofree char *text = NULL;
	char *rest;

	if (!urs_read_file(path, KIB, &text, NULL)) {
		progress.rows = strtoull(text, &rest, 10);
		progress.requests = strtoul(rest, NULL, 10);
	}
	return progress;
}

/* The numbers only grow, so the new text covers the old. */
int urs_outbox_save_progress(const char *folder,
			     const struct urs_profile_name *name,
			     const struct urs_outbox_progress *progress)
{
	urs_autofree char *path = outbox_path(folder, name->text);
	urs_autoclose int fd = open(path, O_WRONLY | O_NOFOLLOW | O_CLOEXEC);

	if (fd < 0 ||
	    dprintf(fd, "%llu %u\n", progress->rows, progress->requests) < 0)
		return urs_fail_errno("%s", path);
	return 0;
}

int urs_outbox_list(const char *folder, struct urs_profile_names *names)
{
	urs_autofree char *outbox = outbox_path(folder, "");
	int error = urs_folder_list(outbox, names);

	return error == -ENOENT ? 0 : error;
}
