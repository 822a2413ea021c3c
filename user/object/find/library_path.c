// SPDX-License-Identifier: GPL-2.0
#include "object/find/library_path.h"

#include <libgen.h>
#include <string.h>

#include "base/alloc.h"
#include "object/elf/elf.h"
#include "object/io/path.h"

#define SYSTEM_FOLDERS                                        \
	"/usr/local/lib:/usr/lib/x86_64-linux-gnu:"           \
	"/usr/lib/aarch64-linux-gnu:/usr/lib/i386-linux-gnu:" \
	"/lib/x86_64-linux-gnu:/lib/aarch64-linux-gnu:"       \
	"/lib/i386-linux-gnu:/usr/lib64:/usr/lib32:/usr/lib:/lib"

static const char *dynamic_string(struct urs_elf *elf, s64 tag)
{
	Elf_Data *entries;
	GElf_Shdr header;
	GElf_Dyn entry;

	if (!elf)
		return "";
	entries = urs_elf_section_data(
		elf, urs_elf_section_of_type(elf, SHT_DYNAMIC, &header));
	for (int i = 0; gelf_getdyn(entries, i, &entry); i++)
		if (entry.d_tag == tag)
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
			     dynamic_string(elf, DT_RPATH),
			     getenv("LD_LIBRARY_PATH") ?: "",
			     dynamic_string(elf, DT_RUNPATH));
	urs_elf_close(elf);
	return replace_all(replace_all(folders, "${ORIGIN}", origin), "$ORIGIN",
			   origin);
}
