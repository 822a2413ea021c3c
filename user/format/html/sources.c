// SPDX-License-Identifier: GPL-2.0
#include "format/html/sources.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/file.h"

#define FILE_MIB_MAX 2
#define TOTAL_MIB_MAX 32

struct source {
	u32 path;
	u32 last_line; /* the highest that the profile names */
	u64 samples;
};

/* Returns an entry for each text of the frames; those in use have a path. */
static struct source *list_sources(const struct urs_html_stacks *stacks,
				   const struct urs_html_rows *rows)
{
	const struct urs_html_site *sites = stacks->sites.records;
	const struct urs_html_stack *list = stacks->list.records;
	const struct urs_edge *nodes = stacks->nodes.records;
	urs_autofree u64 *samples = urs_alloc(stacks->nodes.count, sizeof(u64));
	struct source *sources =
		urs_alloc(stacks->frames.text.all.count, sizeof(*sources));

	urs_vec_for_each(row, &rows->list)
		samples[list[row->stack].node] += row->samples;
	for (u32 node = stacks->nodes.count - 1; node; node--) {
		const struct urs_html_site *site = &sites[nodes[node].label];
		struct source *source = &sources[site->source];

		samples[nodes[node].parent] += samples[node];
		source->path = site->source;
		source->last_line = urs_max(source->last_line, site->line);
		source->samples += samples[node];
	}
	return sources;
}

static int by_samples(const void *left, const void *right)
{
	const struct source *a = left, *b = right;

	return urs_compare(b->samples, a->samples) ?:
		       urs_compare(a->path, b->path);
}

static size_t count_lines(const char *text, size_t size)
{
	size_t count = size && text[size - 1] != '\n';

	for (size_t i = 0; i < size; i++)
		count += text[i] == '\n';
	return count;
}

/*
 * A profile can name any path. O_PATH does not open the file, so a device or a
 * FIFO is refused before it can act or block.
 */
static int open_regular(const char *path, struct stat *status)
{
	urs_autoclose int handle = open(path, O_PATH | O_CLOEXEC);
	int fd;

	if (handle < 0 || fstat(handle, status))
		return urs_fail_errno("it could not be opened");
	if (!S_ISREG(status->st_mode))
		return urs_fail(-EINVAL, "it is not a regular file");
	fd = urs_reopen(handle);
	return fd < 0 ? urs_fail_errno("it could not be opened") : fd;
}

/* Reads no more than stat() says, and so nothing of a file in /proc. */
static int read_source(const char *path, u32 last_line, size_t room,
		       struct stat *status, char **text)
{
	urs_autoclose int fd = open_regular(path, status);
	ssize_t size;

	if (fd < 0)
		return fd;
	if ((u64)status->st_size > FILE_MIB_MAX * MIB)
		return urs_fail(-EFBIG, "it is larger than %d MiB",
				FILE_MIB_MAX);
	if ((u64)status->st_size > room)
		return urs_fail(
			-EFBIG,
			"files with more samples fill the %d MiB for source",
			TOTAL_MIB_MAX);
	*text = urs_alloc(status->st_size + 1, 1);
	size = urs_read_all(fd, *text, status->st_size);
	if (size < 0)
		return urs_fail((int)size, "it could not be read: %s",
				strerror((int)-size));
	if (memchr(*text, '\0', size))
		return urs_fail(-EINVAL, "it is not text");
	if (count_lines(*text, size) < urs_max(last_line, 1))
		return urs_fail(
			-EINVAL,
			"it has no line %llu, so the program was built from another version",
			urs_max(last_line, 1));
	return 0;
}

static bool is_newer(const struct stat *status,
		     const struct urs_profile *profile)
{
	u64 recorded = profile->end_time + profile->wall_offset;

	return profile->wall_offset &&
	       status->st_mtime > (s64)(recorded / NSEC_PER_SEC);
}

void urs_html_write_sources(const struct urs_html_stacks *stacks,
			    const struct urs_html_rows *rows,
			    struct urs_json *json)
{
	urs_autofree struct source *sources = list_sources(stacks, rows);
	const struct urs_frames *frames = &stacks->frames;
	size_t room = TOTAL_MIB_MAX * MIB, named = 0, embedded = 0;

	qsort(sources, frames->text.all.count, sizeof(*sources), by_samples);
	for (size_t i = 0; i < frames->text.all.count; i++) {
		const struct source *source = &sources[i];
		urs_autofree char *text = NULL;
		struct stat status = {};

		if (!source->path)
			continue;
		named++;
		urs_json_open_object(json, NULL);
		urs_json_u64(json, "path", source->path);
		if (read_source(urs_strings_get(&frames->text, source->path),
				source->last_line, room, &status, &text)) {
			urs_json_string(json, "problem", urs_error_text());
		} else {
			urs_json_string(json, "text", text);
			urs_json_bool(json, "newer",
				      is_newer(&status, frames->profile));
			room -= status.st_size;
			embedded++;
		}
		urs_json_close_object(json);
	}
	if (named)
		urs_note("embedded %zu of %zu source files", embedded, named);
	else
		urs_warn(
			"no source to embed: the profile has no lines; build with -g, and record again");
}
