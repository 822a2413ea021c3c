// SPDX-License-Identifier: GPL-2.0
#include "object/find/debug_file.h"

#include <elfutils/libdwelf.h>
#include <limits.h>
#include <unistd.h>
#include <zlib.h>

#include "base/text.h"
#include "object/find/locate.h"
#include "base/guard.h"
#include "object/io/path.h"

#define SYSTEM_FOLDER "/usr/lib/debug"
#define CHECKSUMMED_MAX (256 * MIB)
#define CHECKSUM_STEP (4 * MIB)

struct search {
	struct urs_build_id id;
	u32 checksum; /* checked if there is no build ID */
	u32 pid;
	const struct urs_image *original;
	struct urs_image *found;
};

static u32 checksum_of(const struct urs_image *image)
{
	u32 sum = 0;

	for (size_t at = 0; at < image->size; at += CHECKSUM_STEP) {
		sum = crc32_z(sum, image->bytes + at,
			      urs_min(image->size - at, CHECKSUM_STEP));
		urs_guard_trim(1);
	}
	return sum;
}

static bool is_wanted(const struct search *search, struct urs_image *image)
{
	/* A debug link may have the same name as the stripped file itself. */
	if (search->original && image->size == search->original->size &&
	    image->stamp == search->original->stamp)
		return false;
	if (search->id.size)
		return urs_image_has_build_id(image, &search->id);
	return image->size <= CHECKSUMMED_MAX &&
	       checksum_of(image) == search->checksum;
}

/* Unlike realpath(), this does not wait for a server. */
static char *real_path(const struct urs_image *image, u32 pid, const char *path)
{
	urs_autofree char *link = urs_format("/proc/self/fd/%d", image->fd);
	char target[PATH_MAX] = "";

	return urs_strdup(!pid && readlink(link, target, sizeof(target) - 1) >
						  0 ?
				  target :
				  path);
}

static void try_in_root(struct search *search, u32 pid, const char *path)
{
	struct urs_image *image;

	if (search->found)
		return;
	image = urs_path_map(pid, path);
	if (!image || !is_wanted(search, image)) {
		urs_image_unref(image);
		return;
	}
	/* A relative dwz link starts from the real path of the debug file. */
	image->path = real_path(image, pid, path);
	search->found = image;
}

static void try_path(struct search *search, const char *first,
		     const char *second, const char *name)
{
	urs_autofree char *path = urs_format("%s%s%s", first, second, name);

	try_in_root(search, 0, path);
	if (search->pid)
		try_in_root(search, search->pid, path);
}

char *urs_debug_folders(void)
{
	return urs_format("%s:" SYSTEM_FOLDER,
			  getenv("UREGSAMPLE_DEBUG_PATH") ?: "");
}

static void try_debug_folders(struct search *search, const char *subfolder,
			      const char *name)
{
	urs_autofree char *folders = urs_debug_folders();
	char *rest = folders, *folder;

	while ((folder = strsep(&rest, ":")))
		if (*folder)
			try_path(search, folder, subfolder, name);
}

static void try_build_id(struct search *search)
{
	const struct urs_build_id *id = &search->id;
	urs_autofree char *hex = urs_text_hex(id->bytes, id->size);
	urs_autofree char *name = NULL;

	if (!id->size)
		return;
	name = urs_format("%.2s/%s.debug", hex, hex + 2);
	try_debug_folders(search, "/.build-id/", name);
	if (!search->found)
		search->found = urs_locate_cached(id, "debug");
}

static void try_link(struct search *search, Elf *elf, const char *path)
{
	const char *name = dwelf_elf_gnu_debuglink(elf, &search->checksum);
	urs_autofree char *folder = urs_path_beside(path, "");

	if (!name || !*name || strchr(name, '/'))
		return;
	try_path(search, folder, "", name);
	try_path(search, folder, ".debug/", name);
	try_debug_folders(search, folder, name);
	try_debug_folders(search, "/", name);
}

struct urs_image *urs_debug_file_find(struct urs_elf *elf, const char *path,
				      u32 pid)
{
	struct search search = { .pid = pid, .original = elf->image };

	urs_elf_build_id(elf, &search.id);
	try_build_id(&search);
	if (!search.found)
		try_link(&search, elf->elf, path);
	return search.found;
}

struct urs_image *urs_debug_file_find_id(const struct urs_build_id *id,
					 const char *path, u32 pid)
{
	struct search search = { .id = *id, .pid = pid };

	try_build_id(&search);
	if (id->size && path)
		try_path(&search, "", "", path);
	return search.found;
}
