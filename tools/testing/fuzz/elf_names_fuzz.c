// SPDX-License-Identifier: GPL-2.0
/*
 * Names the code of an ELF file: symbols, stubs, DWARF and line tables. A
 * second ELF file in the input is the .dwp of the first.
 */
#include <assert.h>
#include <fcntl.h>

#include "base/file.h"
#include "object/content.h"
#include "symbols/demangle.h"
#include "symbols/elf/lookup.h"
#include "symbols/symbolizer.h"

#define OFFSETS_MAX 2048

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

static char folder[] = "/dev/shm/elf-names-XXXXXX";
static char *program, *package;

static void remove_files(void)
{
	unlink(program);
	unlink(package);
	rmdir(folder);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	unsetenv("DEBUGINFOD_URLS");
	program = urs_format("%s/program", (char *)urs_need(mkdtemp(folder)));
	package = urs_format("%s.dwp", program);
	return atexit(remove_files);
}

static void write_file(const char *path, const u8 *data, size_t size)
{
	urs_autoclose int fd = creat(path, 0600);

	if (urs_write_all(fd, data, size))
		abort();
}

static void name_all(struct urs_object *object, size_t size)
{
	struct urs_symbolizer_options options = {};
	struct urs_symbolizer *symbolizer = urs_symbolizer_new(&options);
	struct urs_symbol symbol;

	for (u64 offset = 0; offset < urs_min(size, OFFSETS_MAX); offset += 7) {
		urs_symbolize_object(symbolizer, object, offset, &symbol);
		assert(symbol.nr_names);
		for (u32 i = 0; i < symbol.nr_names; i++) {
			const struct urs_name *name = &symbol.names[i];

			assert(name->function || i == symbol.nr_names - 1);
			assert(!name->function ||
			       strlen(name->function) < 4UL * URS_NAME_MAX);
			assert(!name->source || strlen(name->source));
		}
	}
	urs_symbolizer_free(symbolizer);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	const u8 *second = size ? memmem(data + 1, size - 1, ELFMAG, SELFMAG) :
				  NULL;
	size_t first = second ? (size_t)(second - data) : size;
	struct urs_file_ref file = { .path = program };
	struct urs_objects *objects = urs_objects_new();
	struct urs_object *object;
	u64 offset;

	write_file(program, data, first);
	write_file(package, second, size - first);
	object = urs_objects_get(objects, &file);
	name_all(object, first);
	urs_object_unref(object);
	urs_objects_free(objects);
	urs_symbol_lookup(program, "outer", &offset);
	urs_symbol_lookup(program, "outer@V1", &offset);
	return 0;
}
