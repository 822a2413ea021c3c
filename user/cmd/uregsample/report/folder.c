// SPDX-License-Identifier: GPL-2.0
#include "cmd/uregsample/report/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "cmd/common/progress.h"
#include "daemon/store/folder.h"
#include "profile/file/reader.h"

#define DAEMON_NAME_PATTERN "2???????T??????.???Z.urs"
/* Allows for a clock that was set back, which makes files overlap. */
#define NAME_MARGIN (3600 * NSEC_PER_SEC)

/*
 * The daemon names each file after its start, and ends it before it starts the
 * next. So most files of a large folder can be ruled out without opening them.
 */
struct name_range {
	struct urs_profile_name first;
	struct urs_profile_name last;
	/* The newest name before @first. That file may reach into the range. */
	struct urs_profile_name previous;
};

static struct name_range name_range_of(const struct urs_filter *filter)
{
	return (struct name_range){
		urs_profile_name_at(filter->since -
				    urs_min(filter->since, NAME_MARGIN)),
		urs_profile_name_at((filter->until ?: INT64_MAX) + NAME_MARGIN),
	};
}

static bool is_ruled_out_by_name(struct name_range *range, const char *name)
{
	bool early = strcmp(name, range->first.text) < 0;

	if ((!early && strcmp(name, range->last.text) <= 0) ||
	    fnmatch(DAEMON_NAME_PATTERN, name, 0))
		return false;
	if (early && strcmp(name, range->previous.text) > 0)
		snprintf(range->previous.text, sizeof(range->previous.text),
			 "%.*s", (int)sizeof(range->previous.text) - 1, name);
	return true;
}

/* A missing file is no error: the daemon deletes old ones at any time. */
static void add_if_in_range(const char *folder, const char *name,
			    const struct urs_filter *filter,
			    struct urs_folder_files *files)
{
	urs_autofree char *path = urs_format("%s/%s", folder, name);
	urs_autoclose int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	struct stat status;
	u64 start, end;

	if (fd < 0 ? errno == ENOENT :
		     fstat(fd, &status) || !S_ISREG(status.st_mode))
		return;
	if (fd < 0 || !urs_profile_peek_span(fd, &start, &end)) {
		start = UINT64_MAX;
	} else if (end < filter->since ||
		   (filter->until && start >= filter->until)) {
		files->nr_out_of_range++;
		return;
	}
	*urs_vec_push(&files->list) =
		(struct urs_folder_file){ urs_strdup(path), start };
	urs_progress_show("listing %s: %zu profiles", folder,
			  files->list.count);
}

static int compare_files(const void *left, const void *right)
{
	const struct urs_folder_file *a = left, *b = right;

	return urs_compare(a->start, b->start) ?: strcmp(a->path, b->path);
}

int urs_folder_files_list(const char *path, const struct urs_filter *filter,
			  struct urs_folder_files *files)
{
	struct name_range range = name_range_of(filter);
	DIR *folder = opendir(path);
	const struct dirent *entry;

	*files = (struct urs_folder_files){};
	if (!folder)
		return urs_fail_to_open(path);
	while ((entry = readdir(folder))) {
		const char *name = entry->d_name;

		if (name[0] == '.' || !urs_text_ends_with(name, ".urs"))
			continue;
		if (is_ruled_out_by_name(&range, name))
			files->nr_out_of_range++;
		else
			add_if_in_range(path, name, filter, files);
	}
	closedir(folder);
	if (range.previous.text[0]) {
		files->nr_out_of_range--;
		add_if_in_range(path, range.previous.text, filter, files);
	}
	urs_vec_sort(&files->list, compare_files);
	return 0;
}

void urs_folder_files_free(struct urs_folder_files *files)
{
	urs_vec_for_each(file, &files->list)
		free(file->path);
	urs_vec_free(&files->list);
}
