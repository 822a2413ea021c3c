// SPDX-License-Identifier: GPL-2.0
/* A raw capture holds the module's own records, with the walks of recipes. */
#include <err.h>

#include <uregsample.h>

#include "base/error.h"
#include "base/file.h"
#include "bench/replay/rounds.h"
#include "source/tracking/proc_scan.h"

#define CPUS 2

static char *read_whole(const char *path, size_t *size)
{
	char *bytes;

	if (urs_read_file(path, GIB, &bytes, size))
		errx(1, "%s", urs_error_text());
	return bytes;
}

/* The files are known by their paths, as the guest's inodes are not ours. */
static void add_mappings(struct round_writer *writer, const char *path, u32 pid)
{
	urs_autofree char *text = read_whole(path, NULL);
	char *rest = text, *line;

	while ((line = strsep(&rest, "\n"))) {
		struct stored_change stored = { { URS_CHANGE_MAP, pid, pid,
						  1 } };
		struct urs_file_ref file;
		bool is_code;

		if (!urs_proc_parse_mapping(
			    line, &file, &stored.change.map.offset, &is_code) ||
		    !is_code)
			continue;
		snprintf(stored.path, sizeof(stored.path), "%s",
			 file.path ?: "");
		stored.change.map.file.start = file.start;
		stored.change.map.file.end = file.end;
		round_add_change(writer, &stored);
	}
}

void capture_replay(FILE *file, const char *path, const char *maps)
{
	struct round_writer *writer = round_writer_new(file, CPUS);
	size_t size;
	urs_autofree char *bytes = read_whole(path, &size);
	u64 start = 0, end = 0;

	for (size_t at = 0; at < size;) {
		const struct uregsample_sample *sample = (void *)(bytes + at);
		const struct uregsample_header *header = &sample->header;

		if (!header->size || header->size > size - at ||
		    header->cpu >= CPUS)
			errx(1, "%s: not a capture of %d CPUs", path, CPUS);
		at += header->size;
		if (header->type != UREGSAMPLE_RECORD_SAMPLE)
			continue;
		if (!start)
			add_mappings(writer, maps, sample->pid);
		start = start ?: header->time;
		end = urs_max(end, header->time);
		round_add_record(writer, header);
		if (end - start >= ROUND_NS) {
			round_write(writer, end);
			start = end;
		}
	}
	round_write(writer, end);
}
