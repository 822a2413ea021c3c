// SPDX-License-Identifier: GPL-2.0
#include "source/events/tracepoint.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <linux/mount.h>
#include <string.h>
#include <sys/syscall.h>

#include "base/alloc.h"
#include "base/error.h"
#include "base/file.h"

/* Makes a mount that is attached nowhere, and that ends with its descriptor. */
static int mount_tracefs(int *fd)
{
	urs_autoclose int context =
		(int)syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC);

	if (context < 0 ||
	    syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0))
		return -errno;
	*fd = (int)syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC,
			   MOUNT_ATTR_RDONLY);
	return *fd < 0 ? -errno : 0;
}

static int open_tracefs(int *fd)
{
	int error;

	if (!access("/sys/kernel/tracing/events", X_OK)) {
		*fd = open("/sys/kernel/tracing", O_PATH | O_CLOEXEC);
		return *fd < 0 ? urs_fail_errno("/sys/kernel/tracing") : 0;
	}
	error = mount_tracefs(fd);
	if (error == -ENODEV)
		return urs_fail(-EOPNOTSUPP, "this kernel has no tracefs");
	if (error)
		return urs_fail(
			-EACCES,
			"tracepoints are listed in /sys/kernel/tracing, which is not readable: run as root");
	return 0;
}

int urs_tracepoint_id(const char *name, u64 *id)
{
	const char *colon = strchr(name, ':');
	urs_autofree char *path = NULL;
	urs_autofree char *text = NULL;
	urs_autoclose int fd = -1;
	int error = open_tracefs(&fd);

	if (error)
		return error;
	path = urs_format("/proc/self/fd/%d/events/%.*s/%s/id", fd,
			  (int)(colon - name), name, colon + 1);
	error = urs_read_file(path, KIB, &text, NULL);
	if (error == -EACCES)
		return urs_fail(
			error,
			"its id in /sys/kernel/tracing is not readable: run as root");
	if (error)
		return urs_fail(
			-EINVAL,
			"unknown tracepoint: see 'uregsample list tracepoint'");
	*id = strtoull(text, NULL, 10);
	return 0;
}

int urs_tracepoint_for_each(void (*visit)(void *context, const char *name),
			    void *context)
{
	urs_autofree char *pattern = NULL;
	urs_autoclose int fd = -1;
	int error = open_tracefs(&fd);
	glob_t paths;

	if (error)
		return error;
	/* ftrace's own records have an id too, but cannot be enabled. */
	pattern = urs_format("/proc/self/fd/%d/events/*/*/enable", fd);
	if (glob(pattern, 0, NULL, &paths))
		return 0;
	for (size_t i = 0; i < paths.gl_pathc; i++) {
		char *name = paths.gl_pathv[i] + strcspn(pattern, "*");

		*strrchr(name, '/') = '\0';
		*strrchr(name, '/') = ':';
		visit(context, name);
	}
	globfree(&paths);
	return 0;
}
