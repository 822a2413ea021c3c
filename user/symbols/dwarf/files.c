// SPDX-License-Identifier: GPL-2.0
#include "symbols/dwarf/files.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <errno.h>

#include "base/text.h"
#include "object/find/debug_file.h"
#include "object/find/debuginfod.h"
#include "object/io/path.h"
#include "object/object.h"

/* The memory that libelf and libdw keep for a small file. */
#define SPLIT_FILE_SIZE (32 * KIB)

enum role {
	MAIN_WITH_LINK, /* keeps its link to the shared file */
	WHOLE,
	SPLIT, /* may be an object file that has the skeleton too */
};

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
static Dwarf *begin(struct urs_elf *elf, enum role role)
{
	Elf_Scn *section = NULL;

	while ((section = elf_nextscn(elf->elf, section))) {
		const char *name = urs_elf_section_name(elf, section);
		const char *kind = strstr(name, "debug_");

		if (kind &&
		    (role == SPLIT) == urs_text_ends_with(name, ".dwo") &&
		    is_needed(kind + strlen("debug_")) &&
		    is_valid(urs_elf_section_data(elf, section), kind))
			continue;
		if (kind || (role != MAIN_WITH_LINK &&
			     !strcmp(name, ".gnu_debugaltlink")))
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
				       struct urs_elf *elf, enum role role)
{
	struct urs_dwarf_file file = { elf, elf ? begin(elf, role) : NULL };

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
	if (urs_text_ends_with(path, URS_DELETED))
		files->path[strlen(path) - strlen(URS_DELETED)] = '\0';
	files->main =
		(struct urs_dwarf_file){ elf, begin(elf, MAIN_WITH_LINK) };
	if (!files->main.dwarf)
		return -EINVAL;
	files->shared =
		open_file(files, urs_elf_adopt(find_shared(files)), WHOLE);
	if (files->shared.dwarf) {
		dwarf_setalt(files->main.dwarf, files->shared.dwarf);
		return 0;
	}
	/* libdw must not see the link now, or it would follow it itself. */
	dwarf_end(files->main.dwarf);
	files->main.dwarf = begin(elf, WHOLE);
	return files->main.dwarf ? 0 : -EINVAL;
}

void urs_dwarf_files_close(struct urs_dwarf_files *files)
{
	urs_vec_for_each(split, &files->splits)
		close_file(split);
	urs_vec_free(&files->splits);
	dwarf_end(files->main.dwarf);
	close_file(&files->shared);
	urs_vec_for_each(package, &files->packages)
		urs_elf_close(*package);
	urs_vec_free(&files->packages);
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
	struct urs_dwarf_file file = open_file(files, elf, SPLIT);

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

/* Frees @path. */
static void add_package(struct urs_dwarf_files *files, char *path)
{
	struct urs_elf *package =
		urs_elf_adopt(map_in_either_root(files, path));

	if (package)
		*urs_vec_push(&files->packages) = package;
	free(path);
}

/* Looks beside the program, beside its debug file and in the debug folders. */
static void find_packages(struct urs_dwarf_files *files)
{
	urs_autofree char *name =
		urs_format("%s.dwp", urs_text_basename(files->path));
	urs_autofree char *folders = urs_debug_folders();
	const char *debug = files->main.elf->image->path;
	char *rest = folders, *folder;

	add_package(files, urs_format("%s.dwp", files->path));
	if (debug) {
		add_package(files, urs_format("%s.dwp", debug));
		add_package(files, urs_path_beside(debug, name));
	}
	if (debug && urs_text_ends_with(debug, ".debug"))
		add_package(files,
			    urs_format("%.*s.dwp",
				       (int)(strlen(debug) - strlen(".debug")),
				       debug));
	while ((folder = strsep(&rest, ":"))) {
		if (!*folder)
			continue;
		add_package(files,
			    urs_format("%s/%s.dwp", folder, files->path));
		add_package(files, urs_format("%s/%s", folder, name));
	}
}

static bool try_packages(struct urs_dwarf_files *files, u64 id, Dwarf_Die *root)
{
	if (!files->looked_for_packages)
		find_packages(files);
	files->looked_for_packages = true;
	urs_vec_for_each(package, &files->packages) {
		size_t inflated = (*package)->inflated;
		struct urs_elf *unit = urs_dwarf_package_find(*package, id);

		files->memory += (*package)->inflated - inflated;
		if (try_split(files, unit, id, root))
			return true;
	}
	return false;
}

static bool try_dwo(struct urs_dwarf_files *files, const char *folder,
		    const char *name, u64 id, Dwarf_Die *root)
{
	urs_autofree char *path = name[0] == '/' ?
					  urs_strdup(name) :
					  urs_format("%s/%s", folder, name);

	return try_split(files, urs_elf_adopt(map_in_either_root(files, path)),
			 id, root);
}

/*
 * Looks where the compiler wrote the .dwo file. The build tree may have moved,
 * or have been recorded by a relative path, so the folders above the program
 * and the debug folders are tried as its root.
 */
static bool try_dwo_paths(struct urs_dwarf_files *files,
			  const char *compiled_in, const char *name, u64 id,
			  Dwarf_Die *root)
{
	urs_autofree char *folders = urs_debug_folders();
	urs_autofree char *above = urs_strdup(files->path);
	urs_autofree char *compiled =
		name[0] == '/' ? urs_strdup(name) :
				 urs_format("%s/%s", compiled_in ?: ".", name);
	const char *base = urs_text_basename(name);
	char *rest = folders, *folder, *slash;

	if (try_dwo(files, ".", compiled, id, root))
		return true;
	while ((slash = strrchr(above, '/'))) {
		*slash = '\0';
		if ((compiled[0] != '/' &&
		     try_dwo(files, above, compiled, id, root)) ||
		    (name[0] != '/' && try_dwo(files, above, name, id, root)) ||
		    (base != name && try_dwo(files, above, base, id, root)))
			return true;
	}
	while ((folder = strsep(&rest, ":")))
		if (*folder && (try_dwo(files, folder, name, id, root) ||
				try_dwo(files, folder, base, id, root)))
			return true;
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
	    !(try_packages(files, id, root) ||
	      try_dwo_paths(files, folder, name, id, root)))
		return NULL;
	return urs_vec_last(&files->splits)->elf;
}
