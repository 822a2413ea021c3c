// SPDX-License-Identifier: GPL-2.0
/* Only a guess: a file too many costs some time, and one too few is found late. */
#include "heap/command.h"

#include <fcntl.h>

#include "base/file.h"
#include "base/text.h"
#include "object/elf/elf.h"
#include "object/find/library_path.h"
#include "object/io/path.h"

#define FILES_MAX 256
#define WORDS_MAX 4096
#define SCRIPT_SIZE_MAX (64 * KIB)
#define SEPARATORS " \t\n;|&(){}<>'\"`=:!,"

/* Both lists grow while they are worked through. */
struct search {
	struct urs_strings words;
	struct urs_strings *files;
};

static void add_words(struct search *search, const char *text)
{
	urs_autofree char *copy = urs_strdup(text ?: "");
	char *rest = copy, *word;

	while ((word = strsep(&rest, SEPARATORS)) &&
	       search->words.all.count < WORDS_MAX)
		urs_strings_intern(&search->words, word);
}

static void add_file(struct search *search, const char *path)
{
	urs_autofree char *real = path ? realpath(path, NULL) : NULL;

	if (search->files->all.count < FILES_MAX)
		urs_strings_intern(search->files, real);
}

/* Of a script, all words count if it is a shell's, and else the first line's. */
static void add_path(struct search *search, const char *path)
{
	urs_autoclose int fd = urs_path_open(0, path, 0);
	urs_autofree char *text = urs_alloc(SCRIPT_SIZE_MAX + 1, 1);
	char *line_end;

	if (fd < 0 || urs_read_all(fd, text, SELFMAG) != SELFMAG)
		return;
	if (!memcmp(text, ELFMAG, SELFMAG)) {
		add_file(search, path);
		return;
	}
	if (!urs_text_starts_with(text, "#!") &&
	    !urs_text_ends_with(path, ".sh"))
		return;
	urs_read_all(fd, text + SELFMAG, SCRIPT_SIZE_MAX - SELFMAG);
	line_end = strchrnul(text, '\n');
	if (text[1] == '!' && !memmem(text, line_end - text, "sh", 2))
		*line_end = '\0';
	add_words(search, text);
}

static void add_word(struct search *search, const char *word)
{
	urs_autofree char *libraries = urs_library_path(NULL);
	urs_autofree char *list = urs_strdup(strstr(word, ".so") ? libraries :
					     getenv("PATH")	 ?:
								   "");
	char *rest = list, *folder;

	add_path(search, word);
	while (!strchr(word, '/') && (folder = strsep(&rest, ":"))) {
		urs_autofree char *path = urs_format("%s/%s", folder, word);

		if (!access(path, R_OK)) {
			add_path(search, path);
			break;
		}
	}
}

static void add_interpreter(struct search *search, const struct urs_elf *elf)
{
	urs_autofree char *path = NULL;
	GElf_Phdr header;

	if (!urs_elf_segment(elf, PT_INTERP, &header) ||
	    header.p_offset >= elf->image->size)
		return;
	path = urs_need(
		strndup((const char *)elf->image->bytes + header.p_offset,
			elf->image->size - header.p_offset));
	add_file(search, path);
}

static void add_libraries(struct search *search, const char *path)
{
	struct urs_elf *elf = urs_elf_adopt(urs_path_map(0, path));
	urs_autofree char *folders = urs_library_path(path);
	const char *name;

	if (!elf)
		return;
	add_interpreter(search, elf);
	for (int i = 0; *(name = urs_dynamic_string(elf, DT_NEEDED, i)); i++) {
		urs_autofree char *found =
			strchr(name, '/') ? urs_strdup(name) :
					    urs_find_elf(folders, name,
							 elf->header.e_machine);

		add_file(search, found);
	}
	urs_elf_close(elf);
}

void urs_command_find_files(char *const *command, struct urs_strings *files)
{
	struct search search = { .files = files };
	urs_autofree char *preloaded = NULL;

	urs_strings_init(&search.words);
	urs_strings_intern(&search.words, "libc.so.6");
	add_words(&search, getenv("LD_PRELOAD"));
	if (!urs_read_file("/etc/ld.so.preload", SCRIPT_SIZE_MAX, &preloaded,
			   NULL))
		add_words(&search, preloaded);
	for (; *command; command++) {
		urs_strings_intern(&search.words, *command);
		add_words(&search, *command);
	}
	for (u32 id = 1; id < urs_min(search.words.all.count, WORDS_MAX); id++)
		add_word(&search, urs_strings_get(&search.words, id));
	for (u32 id = 1; id < files->all.count; id++)
		add_libraries(&search, urs_strings_get(files, id));
	urs_strings_free(&search.words);
}
