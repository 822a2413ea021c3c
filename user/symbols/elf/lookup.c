// SPDX-License-Identifier: GPL-2.0
#include "symbols/elf/lookup.h"

#include <errno.h>

#include "base/error.h"
#include "base/text.h"
#include "object/find/debug_file.h"
#include "object/find/debuginfod.h"
#include "object/io/path.h"
#include "symbols/demangle.h"
#include "symbols/elf/mini_debug.h"
#include "symbols/elf/symbols.h"
#include "symbols/text_file.h"
#include "unwind/function.h"

/* Of several symbols with the name, the kind that is listed last wins. */
enum match {
	MATCH_NONE,
	MATCH_IMPORT,
	MATCH_DATA,
	MATCH_DEMANGLED,
	MATCH_OBSOLETE,
	MATCH_LOCAL,
	MATCH_GLOBAL,
};

struct query {
	const char *name;
	const char *version; /* or NULL */
	u64 address; /* if @name is one, else 0 */
	bool saw_symtab;

	enum match match;
	GElf_Sym symbol;
	/* Two of the names, if the match is not the only one of its kind. */
	char *first;
	char *second;
	u64 second_address;
};

/* Ignores the parts that a compiler splits off, such as "_Z1fv.cold". */
static bool demangles_to(const char *name, const char *wanted)
{
	urs_autofree char *parameters = NULL;
	urs_autofree char *plain = NULL;

	if (!urs_is_mangled(name) || strstr(name, ".cold") ||
	    strstr(name, ".part."))
		return false;
	plain = urs_demangle(name);
	if (!urs_text_starts_with(wanted, plain))
		return false;
	wanted += strlen(plain);
	parameters = *wanted ? urs_demangle_parameters(name) : NULL;
	return !strcmp(parameters ?: "", wanted);
}

static enum match classify(const struct query *query,
			   const struct urs_elf_symbols *table, u32 index,
			   const GElf_Sym *symbol, const char *name)
{
	int type = GELF_ST_TYPE(symbol->st_info);
	bool exact = query->address ?
			     type == STT_FUNC &&
				     symbol->st_value == query->address :
			     !strcmp(name, query->name);

	if (type == STT_FILE || (!exact && !demangles_to(name, query->name)))
		return MATCH_NONE;
	if (symbol->st_shndx == SHN_UNDEF)
		return MATCH_IMPORT;
	if (query->version &&
	    strcmp(urs_elf_symbols_version(table, index), query->version) != 0)
		return MATCH_NONE;
	if (type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE)
		return MATCH_DATA;
	if (urs_elf_symbols_is_obsolete(table, index))
		return MATCH_OBSOLETE;
	if (!exact)
		return MATCH_DEMANGLED;
	return GELF_ST_BIND(symbol->st_info) == STB_LOCAL ? MATCH_LOCAL :
							    MATCH_GLOBAL;
}

static char *full_name(const struct urs_elf_symbols *table, u32 index,
		       const char *name)
{
	const char *version = urs_elf_symbols_version(table, index);

	return urs_format("%s%s%s", name, *version ? "@" : "", version);
}

static void consider(struct query *query, const struct urs_elf_symbols *table,
		     u32 index)
{
	urs_autofree char *name = urs_elf_symbols_name(table, index);
	enum match match;
	GElf_Sym symbol;

	urs_elf_symbols_get(table, index, &symbol);
	match = classify(query, table, index, &symbol, name);
	if (match > query->match) {
		free(query->first);
		free(query->second);
		query->match = match;
		query->symbol = symbol;
		query->first = full_name(table, index, name);
		query->second = NULL;
	} else if (match && match == query->match && !query->second &&
		   symbol.st_value != query->symbol.st_value) {
		query->second = full_name(table, index, name);
		query->second_address = symbol.st_value;
	}
}

static void search_table(struct query *query, struct urs_elf *elf, u32 type)
{
	struct urs_elf_symbols table;

	urs_elf_symbols_open(&table, elf, type);
	query->saw_symtab |= table.count && !table.exported;
	for (u32 index = 0; index < table.count; index++)
		consider(query, &table, index);
}

static struct urs_elf *open_debug(struct urs_elf *elf, const char *path)
{
	urs_autofree char *real = realpath(path, NULL);
	struct urs_image *image =
		urs_debug_file_find(elf, real ? real : path, 0);
	struct urs_build_id id;

	urs_elf_build_id(elf, &id);
	if (!image)
		image = urs_debuginfod_fetch(&id, URS_DEBUGINFOD_DEBUG);
	return image ? urs_elf_adopt(image) : urs_mini_debug_open(elf);
}

static void search(struct query *query, struct urs_elf *elf, const char *path)
{
	struct urs_elf *debug;

	search_table(query, elf, SHT_DYNSYM);
	/* Only .dynsym has symbol versions. */
	if (query->match >= MATCH_OBSOLETE || query->version)
		return;
	search_table(query, elf, SHT_SYMTAB);
	if (query->saw_symtab)
		return;
	debug = open_debug(elf, path);
	search_table(query, debug, SHT_SYMTAB);
	urs_elf_close(debug);
}

/* In a stripped file, only unwind information shows where functions start. */
static bool starts_function(const char *path, u64 address)
{
	struct urs_objects *objects = urs_objects_new();
	struct urs_file_ref file = { .path = path };
	struct urs_object *object = urs_objects_get(objects, &file);
	u64 start, size;
	bool found = urs_find_function_bounds(object, address, &start, &size);

	urs_object_unref(object);
	urs_objects_free(objects);
	return found && start == address;
}

static int check(const struct query *query, const char *symbol)
{
	/* A probe inside an instruction would corrupt the program. */
	if (query->match == MATCH_NONE && query->address)
		return urs_fail(-ENOENT, "no function starts at %s", symbol);
	if (query->match == MATCH_NONE)
		return urs_fail(
			-ENOENT, "no function %s%s", symbol,
			query->saw_symtab || query->version ?
				"" :
				" among its exports, and it is stripped: install its debug file");
	if (query->match == MATCH_IMPORT)
		return urs_fail(
			-ENOENT,
			"%s is only called from here: name the library that defines it",
			symbol);
	if (query->match == MATCH_DATA)
		return urs_fail(-EINVAL, "%s is data, not a function", symbol);
	if (query->second && !strcmp(query->first, query->second))
		return urs_fail(
			-ENOTUNIQ,
			"several static functions are called %s: give the address of one, such as 0x%llx or 0x%llx",
			symbol, (u64)query->symbol.st_value,
			query->second_address);
	if (query->second)
		return urs_fail(
			-ENOTUNIQ,
			"%s is ambiguous: give one name, such as %s or %s",
			symbol, query->first, query->second);
	if (GELF_ST_TYPE(query->symbol.st_info) == STT_GNU_IFUNC)
		return urs_fail(
			-EINVAL,
			"%s is an IFUNC, which only chooses an implementation when the program starts: probe that one, by the name or the address that a profile shows",
			symbol);
	return 0;
}

static int find_offset(const struct urs_elf *elf, const struct query *query,
		       u64 *offset)
{
	struct urs_segments segments = {};
	bool found;

	urs_elf_segments(elf, &segments);
	while (segments.list.count && !urs_vec_last(&segments.list)->executable)
		segments.list.count--;
	found = urs_segments_to_offset(&segments, query->symbol.st_value,
				       offset);
	urs_vec_free(&segments.list);
	if (!found)
		return urs_fail(-EINVAL, "%s is not in the file's code",
				query->name);
	return 0;
}

static int look_up(struct urs_elf *elf, const char *path, const char *symbol,
		   u64 *offset)
{
	urs_autofree char *name = urs_strdup(symbol);
	struct query query = { .name = name };
	char *at = strchr(name, '@');
	const char *rest = name;
	int error;

	if (at) {
		query.version = at + strspn(at, "@");
		*at = '\0';
	}
	if (!*name)
		return urs_fail(-EINVAL, "the function's name is empty");
	if (urs_text_starts_with(name, "0x") &&
	    urs_scan_hex(&rest, &query.address) && *rest)
		query.address = 0;
	search(&query, elf, path);
	if (query.address && !query.match &&
	    starts_function(path, query.address)) {
		query.match = MATCH_LOCAL;
		query.symbol.st_value = query.address;
	}
	error = check(&query, symbol);
	free(query.first);
	free(query.second);
	return error ? error : find_offset(elf, &query, offset);
}

int urs_symbol_lookup(const char *path, const char *symbol, u64 *offset)
{
	struct urs_image *image = NULL;
	struct urs_elf *elf;
	int error = urs_path_open_image(0, path, &image);

	if (error && error != -ENODEV && error != -ENODATA)
		return urs_fail(error, "%s: %s", path, strerror(-error));
	elf = urs_elf_adopt(image);
	if (!elf)
		return urs_fail(-ENOEXEC, "%s: not an ELF file", path);
	error = look_up(elf, path, symbol, offset);
	urs_elf_close(elf);
	if (error)
		return urs_fail(error, "%s: %s", path, urs_error_text());
	return 0;
}
