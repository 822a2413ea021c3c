// SPDX-License-Identifier: GPL-2.0
#include "symbols/kernel/cache.h"

#include <errno.h>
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

static int read_from(const char *path, struct urs_kallsyms *kallsyms)
{
	urs_autoclose int fd = path ? urs_path_open(0, path, 0) : -ENOENT;
	int error = fd < 0 ? fd : urs_kallsyms_read(kallsyms, fd, NULL);

	return error || kallsyms->functions.list.count ? error : -ENODATA;
}

int urs_kernel_cache_read(const struct urs_build_id *id,
			  struct urs_kallsyms *kallsyms)
{
	urs_autofree char *path = own_path(id);
	urs_autofree char *perf_path = urs_perf_cache_path(id, "kallsyms");

	return read_from(path, kallsyms) ? read_from(perf_path, kallsyms) : 0;
}

/* Under sudo, the home may be a user's, who could not remove what we add. */
static bool is_in_our_folder(const char *path)
{
	urs_autofree char *folder = urs_path_beside(path, ".");
	struct stat status;

	return !stat(folder, &status) && status.st_uid == geteuid();
}

static int make_folders_for(const char *path)
{
	urs_autofree char *home = cache_home();
	urs_autofree char *folder = urs_format("%s/uregsample", home);

	if (is_in_our_folder(home))
		mkdir(home, 0700);
	if (is_in_our_folder(folder))
		mkdir(folder, 0700);
	return is_in_our_folder(path) ? 0 : -EPERM;
}

void urs_kernel_cache_write(const struct urs_build_id *id,
			    const struct urs_kallsyms *kallsyms)
{
	urs_autofree char *path = own_path(id);
	urs_autofree char *temporary = NULL;
	bool failed;
	FILE *file;
	int fd;

	if (!path || make_folders_for(path))
		return;
	temporary = urs_format("%s.XXXXXX", path);
	fd = mkostemp(temporary, O_CLOEXEC);
	if (fd < 0)
		return;
	file = urs_need(fdopen(fd, "w"));
	urs_kallsyms_print(kallsyms, file);
	failed = fflush(file) || ferror(file) || fdatasync(fd);
	if (fclose(file) || failed || rename(temporary, path))
		unlink(temporary);
}
