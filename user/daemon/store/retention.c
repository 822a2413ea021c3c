// SPDX-License-Identifier: GPL-2.0
#include "daemon/store/retention.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/file.h"
#include "daemon/store/outbox.h"

struct scan {
	const struct urs_config *config;
	struct urs_stats *stats;
	int folder_fd;
	u64 now;
	u64 kept;
	u64 kept_bytes;
	bool full; /* every older profile is deleted, however small */
};

static bool must_delete(struct scan *scan, const struct stat *status)
{
	const struct urs_config *config = scan->config;
	u64 written =
		status->st_mtim.tv_sec * NSEC_PER_SEC + status->st_mtim.tv_nsec;

	if (written + config->retention_age < scan->now)
		return true;
	if (scan->kept &&
	    scan->kept_bytes + status->st_size > config->retention_size)
		scan->full = true;
	return scan->full;
}

static int keep_or_delete(struct scan *scan,
			  const struct urs_profile_name *name)
{
	const char *folder = scan->config->directory;
	struct stat status;

	if (fstatat(scan->folder_fd, name->text, &status,
		    AT_SYMLINK_NOFOLLOW) ||
	    !S_ISREG(status.st_mode))
		return 0;
	if (!must_delete(scan, &status)) {
		scan->kept++;
		scan->kept_bytes += status.st_size;
		return 0;
	}
	if (!urs_outbox_remove(folder, name))
		scan->stats->push_expired++;
	if (unlinkat(scan->folder_fd, name->text, 0) && errno != ENOENT)
		return urs_fail_errno("cannot delete %s/%s", folder,
				      name->text);
	scan->stats->deleted++;
	return 0;
}

int urs_retention_enforce(const struct urs_config *config,
			  struct urs_stats *stats)
{
	urs_autoclose int fd =
		open(config->directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
	struct scan scan = { config, stats, fd,
			     .now = urs_clock_read(CLOCK_REALTIME) };
	struct urs_profile_names names = {};
	int error;

	if (fd < 0)
		return urs_fail_errno("%s", config->directory);
	error = urs_folder_list(config->directory, &names);
	/* Go on after a file that cannot be deleted. */
	for (size_t i = names.list.count; i > 0; i--)
		error = keep_or_delete(&scan, &names.list.items[i - 1]) ?:
									  error;
	urs_vec_free(&names.list);
	stats->stored = scan.kept;
	stats->stored_bytes = scan.kept_bytes;
	return error;
}
