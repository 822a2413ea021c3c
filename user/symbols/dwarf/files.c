// SPDX-License-Identifier: GPL-2.0
#include "symbols/dwarf/files.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <errno.h>

#include "base/text.h"
#include "object/find/debug_file.h"
#include "object/find/debuginfod.h"
#include "object/io/path.h"

/* The memory that libelf and libdw keep for a small file. */
#define SPLIT_FILE_SIZE (32 * KIB)

static bool is_needed(const char *kind)
{
	static const char *const needed[] = {
		"abbrev", "addr",     "info", "line",	     "line_str",
		"ranges", "rnglists", "str",  "str_offsets",
	};
	size_t length = strcspn(kind, "."); /* without ".dwo" */

	for (size_t i = 0; i < ARRAY_SIZE(needed); i++)
		if (!strncmp(kind, needed[i], length) && !needed[i][length])
			return true;
	return false;
}

static void hide(Elf_Scn *section)
{
	GElf_Shdr header;

	if (!gelf_getshdr(section, &header))
		return;
	header.sh_type = SHT_NOBITS;
	header.sh_name = 0;
	gelf_update_shdr(section, &header);
}

/* libdw does not check that the last string of a section ends. */
static bool is_valid(const Elf_Data *data, const char *kind)
{
	return data && (!strstr(kind, "_str") || strstr(kind, "_offsets") ||
			!((const char *)data->d_buf)[data->d_size - 1]);
}

/*
 * Hides the sections that are not needed, since libdw would inflate them all.
 */
static Dwarf *begin(struct urs_elf *elf, bool keep_link)
{
	Elf_Scn *section = NULL;

	while ((section = elf_nextscn(elf->elf, section))) {
		const char *name = urs_elf_section_name(elf, section);
		const char *kind = strstr(name, "debug_");

		if (kind && is_needed(kind + strlen("debug_")) &&
		    is_valid(urs_elf_section_data(elf, section), kind))
			continue;
		if (kind || (!keep_link && !strcmp(name, ".gnu_debugaltlink")))
			hide(section);
	}
	return dwarf_begin_elf(elf->elf, DWARF_C_READ, NULL);
}

/* Finds the file to which dwz has moved the DWARF that programs share. */
static struct urs_image *find_shared(const struct urs_dwarf_files *files)
{
	const char *name, *own_path = files->main.elf->image->path;
	urs_autofree char *path = NULL;
	struct urs_build_id id;
	const void *bytes;
	ssize_t size =
		dwelf_dwarf_gnu_debugaltlink(files->main.dwarf, &name, &bytes);

	if (size <= 0)
		return NULL;
	urs_build_id_set(&id, bytes, size);
	path = urs_path_beside(own_path ?: files->path, name);
	return urs_debug_file_find_id(&id, path, files->pid) ?:
		       urs_debuginfod_fetch(&id, URS_DEBUGINFOD_DEBUG);
}

static struct urs_dwarf_file open_file(struct urs_dwarf_files *files,
				       struct urs_elf *elf)
{
	struct urs_dwarf_file file = { elf, elf ? begin(elf, false) : NULL };

	if (elf)
		files->memory += elf->inflated;
	return file;
}

static void close_file(const struct urs_dwarf_file *file)
{
	dwarf_end(file->dwarf);
	urs_elf_close(file->elf);
}

int urs_dwarf_files_open(struct urs_dwarf_files *files, struct urs_elf *elf,
			 const char *path, u32 pid)
{
	*files = (struct urs_dwarf_files){ .path = urs_strdup(path),
					   .pid = pid };
	files->main = (struct urs_dwarf_file){ elf, begin(elf, true) };
	if (!files->main.dwarf)
		return -EINVAL;
	files->shared = open_file(files, urs_elf_adopt(find_shared(files)));
	if (files->shared.dwarf) {
		dwarf_setalt(files->main.dwarf, files->shared.dwarf);
		return 0;
	}
	/* libdw must not see the link now, or it would follow it itself. */
	dwarf_end(files->main.dwarf);
	files->main.dwarf = begin(elf, false);
	return files->main.dwarf ? 0 : -EINVAL;
}

void urs_dwarf_files_close(struct urs_dwarf_files *files)
{
	urs_vec_for_each(split, &files->splits)
		close_file(split);
	urs_vec_free(&files->splits);
	dwarf_end(files->main.dwarf);
	close_file(&files->shared);
	urs_image_unref(files->package);
	free(files->path);
}

struct urs_cursor urs_dwarf_section(struct urs_elf *elf, const char *name)
{
	const Elf_Data *data = urs_elf_named_data(elf, name);

	return data ? urs_cursor_over(data->d_buf, data->d_size) :
		      urs_cursor_over(NULL, 0);
}

static bool find_split_unit(Dwarf *dwarf, u64 id, Dwarf_Die *root)
{
	Dwarf_CU *unit = NULL;
	uint64_t found;
	Dwarf_Die die;
	u8 type;

	while (!dwarf_get_units(dwarf, unit, &unit, NULL, &type, &die, NULL)) {
		if (type == DW_UT_split_compile &&
		    !dwarf_cu_info(unit, NULL, NULL, NULL, NULL, &found, NULL,
				   NULL) &&
		    found == id) {
			*root = die;
			return true;
		}
	}
	return false;
}

/* Takes over @elf. The ID changes when a unit is compiled differently. */
static bool try_split(struct urs_dwarf_files *files, struct urs_elf *elf,
		      u64 id, Dwarf_Die *root)
{
	struct urs_dwarf_file file = open_file(files, elf);

	if (!file.dwarf || !find_split_unit(file.dwarf, id, root)) {
		close_file(&file);
		return false;
	}
	*urs_vec_push(&files->splits) = file;
	files->memory += SPLIT_FILE_SIZE;
	return true;
}

static struct urs_image *map_in_either_root(const struct urs_dwarf_files *files,
					    const char *path)
{
	struct urs_image *image = urs_path_map(files->pid, path);

	return image || !files->pid ? image : urs_path_map(0, path);
}

static bool try_package(struct urs_dwarf_files *files, u64 id, Dwarf_Die *root)
{
	struct urs_elf *elf;

	if (!files->looked_for_package) {
		urs_autofree char *path = urs_format("%s.dwp", files->path);

		files->package = map_in_either_root(files, path);
		files->looked_for_package = true;
	}
	elf = urs_elf_open(files->package);
	if (elf && !urs_dwarf_package_select(elf, id))
		return try_split(files, elf, id, root);
	urs_elf_close(elf);
	return false;
}

/* Looks where the compiler wrote the .dwo file, and then near the program. */
static bool try_dwo_paths(struct urs_dwarf_files *files, const char *folder,
			  const char *name, u64 id, Dwarf_Die *root)
{
	urs_autofree char *compiled =
		urs_format("%s/%s", folder ? folder : ".", name);
	const char *paths[] = { name[0] == '/' ? name : compiled, name,
				urs_text_basename(name) };

	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		urs_autofree char *path =
			urs_path_beside(files->path, paths[i]);

		if (try_split(files,
			      urs_elf_adopt(map_in_either_root(files, path)),
			      id, root))
			return true;
	}
	return false;
}

struct urs_elf *urs_dwarf_files_split(struct urs_dwarf_files *files,
				      Dwarf_Die *skeleton, Dwarf_Die *root)
{
	const char *folder = urs_die_text(skeleton, DW_AT_comp_dir);
	const char *name = urs_die_text(skeleton, DW_AT_dwo_name);
	uint64_t id;

	if (!name)
		name = urs_die_text(skeleton, DW_AT_GNU_dwo_name);
	if (!name || files->splits.count >= URS_SPLIT_UNITS_MAX ||
	    dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, NULL, &id, NULL,
			  NULL) ||
	    !(try_package(files, id, root) ||
	      try_dwo_paths(files, folder, name, id, root)))
		return NULL;
	return urs_vec_last(&files->splits)->elf;
}
