// SPDX-License-Identifier: GPL-2.0
/*
 * A Python that is found only by its first sample lacks its frames until that
 * sample is read, which may be all of its life. So most are looked for before
 * sampling starts. What fails here is tried again, and reported, by that sample.
 */
#include "runtimes/python/prepare.h"

#include "base/file.h"
#include "base/map.h"
#include "base/text.h"
#include "object/content.h"
#include "object/find/library_path.h"
#include "object/io/path.h"
#include "runtimes/python/install.h"

#define WORD_SEPARATORS " \t\r\n!\"#&'();<=>`|"
#define SCRIPT_SIZE_MAX (64 * KIB)
#define PROGRAMS_MAX 32

struct preparation {
	const struct urs_recipes *recipes;
	struct urs_map tried; /* by a hash of what was tried */
	u32 nr_programs;
};

static bool is_new(struct preparation *preparation, u64 key)
{
	if (urs_map_get(&preparation->tried, key))
		return false;
	urs_map_set(&preparation->tried, key, true);
	return true;
}

static bool identify(struct urs_elf *elf,
		     struct urs_python_interpreter *interpreter)
{
	return urs_python_is_in(elf) && !urs_python_identify(elf, interpreter);
}

static bool is_libpython(const char *path)
{
	return urs_text_starts_with(urs_text_basename(path), "libpython");
}

/* True for an interpreter, its library and its extension modules. */
static bool mentions_python(const char *path)
{
	return strstr(urs_text_basename(path), "python");
}

static u64 key_of(const struct urs_file_ref *file)
{
	return urs_hash_u64(file->device) ^ file->inode;
}

static void prepare_process(struct preparation *preparation,
			    struct urs_objects *objects,
			    const struct urs_change *program,
			    const struct urs_file_ref *file)
{
	struct urs_python_interpreter interpreter;
	struct urs_object *object;
	struct urs_image *image;
	struct urs_elf *elf;

	if (!is_new(preparation,
		    urs_hash_u64(key_of(&program->map.file)) + key_of(file)))
		return;
	object = urs_objects_get(objects, file);
	image = urs_object_image(object);
	elf = image ? urs_elf_open(image) : NULL;
	if (identify(elf, &interpreter))
		urs_python_install(preparation->recipes, &interpreter,
				   program->tid, NULL);
	urs_elf_close(elf);
	urs_object_unref(object);
}

static void prepare_processes(struct preparation *preparation,
			      const struct urs_change *changes, size_t count)
{
	struct urs_objects *objects = urs_objects_new();
	const struct urs_change *program = NULL;

	for (const struct urs_change *change = changes; count--; change++) {
		const struct urs_file_ref *file = &change->map.file;

		if (change->type != URS_CHANGE_MAP || !file->path)
			continue;
		if (change->map.is_program)
			program = change;
		if (program && program->pid == change->pid &&
		    mentions_python(file->path))
			prepare_process(preparation, objects, program,
					is_libpython(file->path) ?
						file :
						&program->map.file);
	}
	urs_objects_free(objects);
}

/* Returns the descriptor, or -1, and sets *@path. A slash ends the search. */
static int open_in(const char *folders, const char *name, char **path)
{
	urs_autofree char *list = urs_strdup(folders ?: "");
	char *rest = list, *folder;

	if (strchr(name, '/')) {
		*path = urs_strdup(name);
		return urs_path_open(0, name, 0);
	}
	while ((folder = strsep(&rest, ":"))) {
		int fd;

		free(*path);
		*path = urs_format("%s/%s", *folder ? folder : ".", name);
		fd = urs_path_open(0, *path, 0);
		if (fd >= 0)
			return fd;
	}
	return -1;
}

static struct urs_elf *open_elf(int fd)
{
	struct urs_image *image;

	return fd < 0 || urs_image_map(fd, &image) ? NULL :
						     urs_elf_adopt(image);
}

static bool identify_library(const char *program, const char *name,
			     struct urs_python_interpreter *interpreter)
{
	urs_autofree char *folders = urs_library_path(program);
	urs_autofree char *path = NULL;
	urs_autoclose int fd = open_in(folders, name, &path);
	struct urs_elf *elf = open_elf(fd);
	bool known = identify(elf, interpreter);

	urs_elf_close(elf);
	return known;
}

static const char *needed_libpython(struct urs_elf *elf)
{
	GElf_Shdr header;
	Elf_Data *entries = urs_elf_section_data(
		elf, urs_elf_section_of_type(elf, SHT_DYNAMIC, &header));
	GElf_Dyn entry;

	for (int i = 0; gelf_getdyn(entries, i, &entry); i++) {
		const char *name = entry.d_tag == DT_NEEDED ?
					   elf_strptr(elf->elf, header.sh_link,
						      entry.d_un.d_val) :
					   NULL;

		if (name && is_libpython(name))
			return name;
	}
	return NULL;
}

/* Returns the start of the program's text if it is a script, else NULL. */
static char *prepare_program(struct preparation *preparation, const char *name)
{
	urs_autofree char *path = NULL;
	urs_autoclose int fd = open_in(getenv("PATH"), name, &path);
	struct urs_python_interpreter interpreter;
	const char *library;
	struct urs_elf *elf;
	struct stat status;
	char *text;

	if (fd < 0 || fstat(fd, &status) ||
	    !is_new(preparation, urs_hash_u64(status.st_dev) ^ status.st_ino))
		return NULL;
	elf = open_elf(fd);
	if (!elf) {
		text = urs_alloc(SCRIPT_SIZE_MAX + 1, 1);
		urs_read_all(fd, text, SCRIPT_SIZE_MAX);
		return text;
	}
	library = needed_libpython(elf);
	if (library ? identify_library(path, library, &interpreter) :
		      identify(elf, &interpreter))
		urs_python_install_for_file(preparation->recipes, &interpreter,
					    fd);
	urs_elf_close(elf);
	return NULL;
}

/* Takes over @text: a #! line, a shell's command or its script; or NULL. */
static void prepare_mentioned(struct preparation *preparation, char *text)
{
	char *rest = text, *word;

	while ((word = strsep(&rest, WORD_SEPARATORS)))
		if (urs_text_starts_with(urs_text_basename(word), "python") &&
		    preparation->nr_programs++ < PROGRAMS_MAX)
			free(prepare_program(preparation, word));
	free(text);
}

void urs_python_prepare(const struct urs_source_info *info,
			const struct urs_change *changes, size_t nr_changes,
			void *command)
{
	struct preparation preparation = { info->recipes };
	char *const *words = command;

	if (words)
		prepare_mentioned(&preparation,
				  prepare_program(&preparation, words[0]));
	for (int i = 1; words && words[i]; i++) {
		prepare_mentioned(&preparation, urs_strdup(words[i]));
		if (urs_text_ends_with(words[i], ".sh"))
			prepare_mentioned(&preparation,
					  prepare_program(&preparation,
							  words[i]));
	}
	free(prepare_program(&preparation, "python3"));
	free(prepare_program(&preparation, "python"));
	free(prepare_program(&preparation, "/usr/bin/python3"));
	prepare_processes(&preparation, changes, nr_changes);
	urs_map_free(&preparation.tried);
}
