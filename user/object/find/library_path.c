// SPDX-License-Identifier: GPL-2.0
#include "object/find/library_path.h"

#include <libgen.h>
#include <string.h>

#include "base/alloc.h"
#include "object/io/path.h"

#define SYSTEM_FOLDERS                                        \
	"/usr/local/lib:/usr/lib/x86_64-linux-gnu:"           \
	"/usr/lib/aarch64-linux-gnu:/usr/lib/i386-linux-gnu:" \
	"/lib/x86_64-linux-gnu:/lib/aarch64-linux-gnu:"       \
	"/lib/i386-linux-gnu:/usr/lib64:/usr/lib32:/usr/lib:/lib"

int urs_elf_machine_of(const char *path)
{
	struct urs_elf *elf = urs_elf_adopt(urs_path_map(0, path));
	int machine = elf ? elf->header.e_machine : 0;

	urs_elf_close(elf);
	return machine;
}

char *urs_find_elf(const char *folders, const char *name, int machine)
{
	urs_autofree char *list = urs_strdup(folders ?: "");
	char *rest = list, *folder;

	while ((folder = strsep(&rest, ":"))) {
		char *path = urs_format("%s/%s", folder, name);
		int found = *folder ? urs_elf_machine_of(path) : 0;

		if (found && (!machine || found == machine))
			return path;
		free(path);
	}
	return NULL;
}

const char *urs_dynamic_string(struct urs_elf *elf, s64 tag, int index)
{
	Elf_Data *entries;
	GElf_Shdr header;
	GElf_Dyn entry;

	if (!elf)
		return "";
	entries = urs_elf_section_data(
		elf, urs_elf_section_of_type(elf, SHT_DYNAMIC, &header));
	for (int i = 0; gelf_getdyn(entries, i, &entry); i++)
		if (entry.d_tag == tag && !index--)
			return elf_strptr(elf->elf, header.sh_link, entry.d_un.d_val) ?:
				       "";
	return "";
}

/* Replaces each @word in @text, which it frees, and returns the result. */
static char *replace_all(char *text, const char *word, const char *by)
{
	size_t done = 0;
	char *found;

	while ((found = strstr(text + done, word))) {
		int before = (int)(found - text);
		char *next = urs_format("%.*s%s%s", before, text, by,
					found + strlen(word));

		done = before + strlen(by);
		free(text);
		text = next;
	}
	return text;
}

char *urs_library_path(const char *program)
{
	urs_autofree char *real = program ? realpath(program, NULL) : NULL;
	struct urs_elf *elf = real ? urs_elf_adopt(urs_path_map(0, real)) :
				     NULL;
	const char *origin = real ? dirname(real) : ".";
	char *folders;

	folders = urs_format("%s:%s:%s:" SYSTEM_FOLDERS,
			     urs_dynamic_string(elf, DT_RPATH, 0),
			     getenv("LD_LIBRARY_PATH") ?: "",
			     urs_dynamic_string(elf, DT_RUNPATH, 0));
	urs_elf_close(elf);
	return replace_all(replace_all(folders, "${ORIGIN}", origin), "$ORIGIN",
			   origin);
}
