// SPDX-License-Identifier: GPL-2.0
#include "symbols/kernel/cache.h"

#include <fcntl.h>

#include "base/file.h"
#include "base/text.h"
#include "object/find/locate.h"
#include "object/io/path.h"

static char *cache_home(void)
{
	const char *folder = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");

	if (folder && folder[0] == '/')
		return urs_strdup(folder);
	return home ? urs_format("%s/.cache", home) : NULL;
}

static char *own_path(const struct urs_build_id *id)
{
	urs_autofree char *hex = urs_text_hex(id->bytes, id->size);
	urs_autofree char *home = cache_home();

	if (!home || !id->size)
		return NULL;
	return urs_format("%s/uregsample/kallsyms-%s", home, hex);
}

static bool read_from(const char *path, struct urs_kallsyms *kallsyms)
{
	urs_autoclose int fd = path ? urs_path_open(0, path, 0) : -1;

	return fd >= 0 && !urs_kallsyms_read(kallsyms, fd, NULL) &&
	       kallsyms->functions.list.count;
}

bool urs_kernel_cache_read(const struct urs_build_id *id,
			   struct urs_kallsyms *kallsyms)
{
	urs_autofree char *ours = own_path(id);
	urs_autofree char *perfs = urs_perf_cache_path(id, "kallsyms");

	return read_from(ours, kallsyms) || read_from(perfs, kallsyms);
}

/* Under sudo, the home may be a user's, who could not remove what we add. */
static bool is_in_our_folder(const char *path)
{
	urs_autofree char *folder = urs_path_beside(path, ".");
	struct stat status;

	return !stat(folder, &status) && status.st_uid == geteuid();
}

static bool make_folders_for(const char *path)
{
	urs_autofree char *home = cache_home();
	urs_autofree char *folder = urs_format("%s/uregsample", home);

	if (is_in_our_folder(home))
		mkdir(home, 0700);
	if (is_in_our_folder(folder))
		mkdir(folder, 0700);
	return is_in_our_folder(path);
}

void urs_kernel_cache_write(const struct urs_build_id *id,
			    const struct urs_kallsyms *kallsyms)
{
	urs_autofree char *path = own_path(id);
	urs_autofree char *draft = NULL;
	bool failed;
	FILE *file;
	int fd;

	if (!path || !make_folders_for(path))
		return;
	draft = urs_format("%s.XXXXXX", path);
	fd = mkostemp(draft, O_CLOEXEC);
	if (fd < 0)
		return;
	file = urs_need(fdopen(fd, "w"));
	urs_kallsyms_print(kallsyms, file);
	failed = fflush(file) || ferror(file) || fdatasync(fd);
	if (fclose(file) || failed || rename(draft, path))
		unlink(draft);
}
