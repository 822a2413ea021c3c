// SPDX-License-Identifier: GPL-2.0
#include "cmd/uregsample/annotate/sources.h"

#include <sys/stat.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/file.h"
#include "base/text.h"

#define FILE_SIZE_MAX (64 * MIB)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct urs_source_file {
	char *text;
	URS_VEC(char *) lines; /* point into @text */
};

void urs_source_files_init(struct urs_source_files *files, u64 recorded_at)
{
	*files = (struct urs_source_files){ .recorded_at = recorded_at };
	urs_strings_init(&files->paths);
	*urs_vec_push(&files->files) = urs_new(struct urs_source_file);
}

void urs_source_files_free(struct urs_source_files *files)
{
	urs_vec_for_each(file, &files->files) {
		free((*file)->text);
		urs_vec_free(&(*file)->lines);
		free(*file);
	}
	urs_vec_free(&files->files);
	urs_strings_free(&files->paths);
}

static void split_lines(struct urs_source_file *file)
{
	char *rest = file->text;

	if (urs_text_starts_with(rest, BYTE_ORDER_MARK))
		rest += strlen(BYTE_ORDER_MARK);
	while (rest)
		*urs_vec_push(&file->lines) =
			urs_text_trim(strsep(&rest, "\n"));
}

/* A missing file gets no warning: most libraries come without their source. */
static struct urs_source_file *read_source(const char *path, u64 recorded_at)
{
	struct urs_source_file *file = urs_new(struct urs_source_file);
	struct stat status;

	if (stat(path, &status) || !S_ISREG(status.st_mode))
		return file;
	if (recorded_at &&
	    status.st_mtime > (time_t)(recorded_at / NSEC_PER_SEC))
		urs_warn(
			"%s: is newer than the recording, so its lines may have moved",
			path);
	if (urs_read_file(path, FILE_SIZE_MAX, &file->text, NULL))
		urs_warn("%s", urs_error_text());
	else
		split_lines(file);
	return file;
}

char *urs_source_files_line(struct urs_source_files *files, const char *path,
			    u32 line)
{
	u32 id = urs_strings_intern(&files->paths, path);
	const struct urs_source_file *file;
	char *text;

	if (id == files->files.count)
		*urs_vec_push(&files->files) =
			read_source(path, files->recorded_at);
	file = files->files.items[id];
	if (!line || line > file->lines.count)
		return urs_strdup("");
	text = file->lines.items[line - 1];
	for (char *tab = text; (tab = strchr(tab, '\t'));)
		*tab = ' ';
	return urs_text_printable(text);
}
