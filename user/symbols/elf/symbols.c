// SPDX-License-Identifier: GPL-2.0
#include "symbols/elf/symbols.h"

#include "base/cursor.h"
#include "symbols/demangle.h"

#define VERSION_HIDDEN 0x8000
#define VERSIONS_MAX 4096
#define DYNAMIC_MAX 4096

static size_t size_of(const struct urs_elf *elf, Elf_Type type)
{
	return gelf_fsize(elf->elf, type, 1, EV_CURRENT);
}

static void open_section(struct urs_elf_symbols *symbols, u32 type)
{
	struct urs_elf *elf = symbols->elf;
	const Elf_Data *entries, *strings, *versions;
	GElf_Shdr header;

	entries = urs_elf_section_data(elf, urs_elf_section_of_type(elf, type,
								    &header));
	if (!entries)
		return;
	strings =
		urs_elf_section_data(elf, elf_getscn(elf->elf, header.sh_link));
	if (!strings) {
		elf->damaged = true;
		return;
	}
	symbols->entries = entries->d_buf;
	symbols->count = urs_min(entries->d_size / size_of(elf, ELF_T_SYM),
				 URS_SYMBOLS_MAX);
	symbols->strings = strings->d_buf;
	symbols->strings_size = strings->d_size;
	if (type != SHT_DYNSYM)
		return;
	versions = urs_elf_section_data(
		elf, urs_elf_section_of_type(elf, SHT_GNU_versym, &header));
	if (versions) {
		symbols->versions = versions->d_buf;
		symbols->nr_versions = versions->d_size / sizeof(GElf_Versym);
	}
}

/* Returns a cursor from @offset to the end of the file. */
static struct urs_cursor bytes_from(const struct urs_elf *elf, u64 offset)
{
	struct urs_cursor cursor =
		urs_cursor_over(elf->image->bytes, elf->image->size);

	urs_cursor_take(&cursor, offset);
	return cursor;
}

struct dynamic {
	struct urs_elf *elf;
	struct urs_segments segments;
	struct urs_cursor entries;
};

static u64 read_word(const struct urs_elf *elf, struct urs_cursor *cursor)
{
	return size_of(elf, ELF_T_ADDR) == sizeof(u64) ?
		       urs_cursor_u64(cursor) :
		       urs_cursor_u32(cursor);
}

/*
 * Returns a cursor at the address in the dynamic entry @wanted, or an empty
 * one.
 */
static struct urs_cursor follow(const struct dynamic *dynamic, u64 wanted)
{
	struct urs_cursor entries = dynamic->entries;
	u64 tag, value, offset;

	for (int i = 0; i < DYNAMIC_MAX; i++) {
		tag = read_word(dynamic->elf, &entries);
		value = read_word(dynamic->elf, &entries);
		if (tag == DT_NULL)
			break;
		if (tag == wanted &&
		    urs_segments_to_offset(&dynamic->segments, value, &offset))
			return bytes_from(dynamic->elf, offset);
	}
	return urs_cursor_over(NULL, 0);
}

/* Counts the dynamic symbols, which only the hash tables record. */
static u32 count_dynamic(const struct dynamic *dynamic)
{
	struct urs_cursor hash = follow(dynamic, DT_HASH);
	u32 buckets, first, filter_words, last = 0;

	if (urs_cursor_u32(&hash))
		return urs_cursor_u32(&hash);
	hash = follow(dynamic, DT_GNU_HASH);
	buckets = urs_cursor_u32(&hash);
	first = urs_cursor_u32(&hash);
	filter_words = urs_cursor_u32(&hash);
	urs_cursor_u32(&hash);
	urs_cursor_take_array(&hash, filter_words,
			      size_of(dynamic->elf, ELF_T_ADDR));
	for (u32 i = 0; i < urs_min(buckets, URS_SYMBOLS_MAX); i++)
		last = urs_max(last, urs_cursor_u32(&hash));
	if (last < first)
		return 0;
	urs_cursor_take_array(&hash, last - first, sizeof(u32));
	while (!hash.failed && last < URS_SYMBOLS_MAX &&
	       !(urs_cursor_u32(&hash) & 1))
		last++;
	return hash.failed ? 0 : last + 1;
}

/* Finds .dynsym through the dynamic segment, for a file without sections. */
static void open_segment(struct urs_elf_symbols *symbols)
{
	struct dynamic dynamic = { .elf = symbols->elf };
	struct urs_cursor entries, strings, versions;
	GElf_Phdr header;

	if (!urs_elf_segment(symbols->elf, PT_DYNAMIC, &header))
		return;
	dynamic.entries = bytes_from(symbols->elf, header.p_offset);
	urs_elf_segments(symbols->elf, &dynamic.segments);
	entries = follow(&dynamic, DT_SYMTAB);
	strings = follow(&dynamic, DT_STRTAB);
	versions = follow(&dynamic, DT_VERSYM);
	symbols->entries = entries.at;
	symbols->count = urs_min(
		urs_min(count_dynamic(&dynamic), URS_SYMBOLS_MAX),
		urs_cursor_left(&entries) / size_of(symbols->elf, ELF_T_SYM));
	symbols->strings = (const char *)strings.at;
	symbols->strings_size = urs_cursor_left(&strings);
	symbols->versions = versions.at;
	symbols->nr_versions = urs_cursor_left(&versions) / sizeof(GElf_Versym);
	urs_vec_free(&dynamic.segments.list);
}

void urs_elf_symbols_open(struct urs_elf_symbols *symbols, struct urs_elf *elf,
			  u32 type)
{
	*symbols = (struct urs_elf_symbols){
		.elf = elf,
		.exported = type == SHT_DYNSYM,
	};
	if (!elf)
		return;
	open_section(symbols, type);
	if (!symbols->count && symbols->exported)
		open_segment(symbols);
}

char *urs_elf_symbols_name(const struct urs_elf_symbols *symbols, u32 index)
{
	size_t left, length;
	const char *text;
	GElf_Sym symbol;
	char *name;

	if (index >= symbols->count)
		return urs_strdup("");
	urs_elf_symbols_get(symbols, index, &symbol);
	if (symbol.st_name >= symbols->strings_size)
		return urs_strdup("");
	text = symbols->strings + symbol.st_name;
	left = symbols->strings_size - symbol.st_name;
	length = strnlen(text, urs_min(left, URS_NAME_MAX));
	name = urs_need(strndup(text, length < left ? length : 0));
	*strchrnul(name, '@') = '\0';
	return name;
}

static GElf_Versym version_of(const struct urs_elf_symbols *symbols, u32 index)
{
	GElf_Versym version = 0;

	if (index < symbols->nr_versions)
		memcpy(&version, symbols->versions + index * sizeof(version),
		       sizeof(version));
	return version;
}

bool urs_elf_symbols_is_obsolete(const struct urs_elf_symbols *symbols,
				 u32 index)
{
	return version_of(symbols, index) & VERSION_HIDDEN;
}

const char *urs_elf_symbols_version(const struct urs_elf_symbols *symbols,
				    u32 index)
{
	GElf_Versym version = version_of(symbols, index) & ~VERSION_HIDDEN;
	struct urs_elf *elf = symbols->elf;
	const char *name = NULL;
	GElf_Verdef definition;
	GElf_Verdaux first;
	GElf_Shdr header = {};
	Elf_Data *data;
	u32 at = 0;

	data = urs_elf_section_data(
		elf, urs_elf_section_of_type(elf, SHT_GNU_verdef, &header));
	for (int i = 0; data && version > VER_NDX_GLOBAL && i < VERSIONS_MAX &&
			gelf_getverdef(data, (int)at, &definition);
	     i++, at += definition.vd_next) {
		if (definition.vd_ndx != version)
			continue;
		if (gelf_getverdaux(data, (int)(at + definition.vd_aux),
				    &first))
			name = elf_strptr(elf->elf, header.sh_link,
					  first.vda_name);
		break;
	}
	return name ? name : "";
}
