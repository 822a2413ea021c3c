// SPDX-License-Identifier: GPL-2.0
#include "source/perf_data/parts.h"

#include <errno.h>
#include <fcntl.h>

#include "base/error.h"

int urs_perf_parts_open(const char *path, struct urs_perf_parts *parts)
{
	for (;;) {
		urs_autofree char *name =
			urs_format("%s.%zu", path, parts->list.count);
		int fd = open(name, O_RDONLY | O_CLOEXEC);
		struct urs_perf_part *part;

		if (fd < 0 && errno == ENOENT && parts->list.count)
			return 0;
		if (fd < 0)
			return urs_fail_errno(
				"%s: only the header of a folder from 'perf record --threads': %s",
				path, name);
		part = urs_new(struct urs_perf_part);
		part->path = urs_strdup(name);
		urs_stream_open(&part->stream, fd, part->path, NULL, 0, -1);
		urs_perf_reader_init(&part->reader, &part->stream, UINT64_MAX,
				     false);
		*urs_vec_push(&parts->list) = part;
	}
}

int urs_perf_parts_check(const struct urs_perf_parts *parts)
{
	int error = 0;

	urs_vec_for_each(part, &parts->list)
		error = error ?: urs_stream_check(&(*part)->stream);
	return error;
}

void urs_perf_parts_free(struct urs_perf_parts *parts)
{
	urs_vec_for_each(part, &parts->list) {
		urs_perf_reader_free(&(*part)->reader);
		urs_stream_close(&(*part)->stream);
		free((*part)->path);
		free(*part);
	}
	urs_vec_free(&parts->list);
}
