// SPDX-License-Identifier: GPL-2.0
#include "tracing.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "settings.h"

uint64_t tracepoint_id(const char *name)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), TRACING "events/%s/id", name);
	return access(path, F_OK) ? 0 : setting_get(path);
}

bool probe_command(const char *list, const char *line)
{
	char path[PATH_MAX];
	bool written;
	int fd;

	snprintf(path, sizeof(path), TRACING "%s", list);
	fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
	if (fd < 0)
		return false;
	written = dprintf(fd, "%s\n", line) > 0;
	close(fd);
	return written;
}
