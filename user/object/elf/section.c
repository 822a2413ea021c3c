// SPDX-License-Identifier: GPL-2.0
/* Sections by name. libelf before 0.189 cannot inflate those in zstd. */
#include <endian.h>
#include <libdeflate.h>
#include <zstd.h>

#include "base/cursor.h"
#include "base/text.h"
#include "object/elf/elf.h"

#ifndef ELFCOMPRESS_ZSTD
#define ELFCOMPRESS_ZSTD 2
#endif

/*
 * The highest possible ratios: zlib packs 258 bytes into two bits, and zstd 128
 * KiB into four bytes.
 */
#define ZLIB_RATIO_MAX 1032
#define ZSTD_RATIO_MAX 32768

const char *urs_elf_section_name(const struct urs_elf *elf, Elf_Scn *section)
{
	const char *name = NULL;
	GElf_Shdr header;
	size_t names;

	if (gelf_getshdr(section, &header) &&
	    !elf_getshdrstrndx(elf->elf, &names))
		name = elf_strptr(elf->elf, names, header.sh_name);
	return name ? name : "";
}

/* Old tools rename .debug_info to .zdebug_info when they compress it. */
static bool is_named(const char *found, const char *name)
{
	if (urs_text_starts_with(found, ".zdebug") && name[0] == '.')
		return !strcmp(found + 2, name + 1);
	return !strcmp(found, name);
}

Elf_Scn *urs_elf_section(const struct urs_elf *elf, const char *name,
			 GElf_Shdr *header)
{
	Elf_Scn *section = NULL;
	GElf_Shdr unused;

	if (!header)
		header = &unused;
	while ((section = elf_nextscn(elf->elf, section)))
		if (gelf_getshdr(section, header) &&
		    header->sh_type != SHT_NOBITS && header->sh_size &&
		    is_named(urs_elf_section_name(elf, section), name))
			return section;
	return NULL;
}

static bool inflate_bytes(u32 method, const void *from, size_t from_size,
			  void *to, size_t to_size)
{
	struct libdeflate_decompressor *inflater;
	enum libdeflate_result result;

	if (method == ELFCOMPRESS_ZSTD)
		return ZSTD_decompress(to, to_size, from, from_size) == to_size;
	if (method != ELFCOMPRESS_ZLIB)
		return false;
	inflater = urs_need(libdeflate_alloc_decompressor());
	result = libdeflate_zlib_decompress(inflater, from, from_size, to,
					    to_size, NULL);
	libdeflate_free_decompressor(inflater);
	return result == LIBDEFLATE_SUCCESS;
}

/* Only sections that --no-inline skips may be huge, so users can avoid them. */
static u64 size_limit(const struct urs_elf *elf, Elf_Scn *section)
{
	const char *name = urs_elf_section_name(elf, section);

	return strstr(name, "debug_") && !strstr(name, "debug_frame") ?
		       URS_ELF_DWARF_MAX :
		       URS_ELF_INFLATED_MAX;
}

static bool can_inflate_to(const GElf_Chdr *compression, u64 packed_size)
{
	u64 ratio = compression->ch_type == ELFCOMPRESS_ZSTD ? ZSTD_RATIO_MAX :
							       ZLIB_RATIO_MAX;

	return compression->ch_size <= packed_size * ratio;
}

/* Leaves @data empty on failure, so that the section is not tried again. */
static void inflate_data(struct urs_elf *elf, Elf_Scn *section, Elf_Data *data,
			 const GElf_Chdr *compression, struct urs_cursor in)
{
	void *bytes = NULL;

	data->d_type = ELF_T_BYTE;
	data->d_size = 0;
	if (compression->ch_size <= size_limit(elf, section) &&
	    can_inflate_to(compression, urs_cursor_left(&in)))
		bytes = calloc(1, compression->ch_size + 1);
	if (!bytes ||
	    !inflate_bytes(compression->ch_type, in.at, urs_cursor_left(&in),
			   bytes, compression->ch_size)) {
		free(bytes);
		elf->damaged = true;
		return;
	}
	*urs_vec_push(&elf->buffers) = bytes;
	elf->inflated += compression->ch_size;
	data->d_buf = bytes;
	data->d_size = compression->ch_size;
}

/* A .zdebug section starts with "ZLIB" and a big-endian size. */
static void inflate_old_section(struct urs_elf *elf, Elf_Scn *section,
				Elf_Data *data)
{
	struct urs_cursor in = urs_cursor_over(data->d_buf, data->d_size);
	GElf_Chdr compression = { .ch_type = ELFCOMPRESS_ZLIB };

	if (!urs_cursor_take(&in, 4) || memcmp(data->d_buf, "ZLIB", 4) != 0)
		return;
	compression.ch_size = be64toh(urs_cursor_u64(&in));
	inflate_data(elf, section, data, &compression, in);
}

static void inflate_section(struct urs_elf *elf, Elf_Scn *section,
			    GElf_Shdr *header, Elf_Data *data)
{
	struct urs_cursor in = urs_cursor_over(data->d_buf, data->d_size);
	GElf_Chdr compression = {};

	gelf_getchdr(section, &compression);
	urs_cursor_take(&in, gelf_fsize(elf->elf, ELF_T_CHDR, 1, EV_CURRENT));
	inflate_data(elf, section, data, &compression, in);
	header->sh_flags &= ~(u64)SHF_COMPRESSED;
	gelf_update_shdr(section, header);
}

Elf_Data *urs_elf_section_data(struct urs_elf *elf, Elf_Scn *section)
{
	GElf_Shdr header;
	Elf_Data *data;

	if (!section || !gelf_getshdr(section, &header))
		return NULL;
	data = elf_getdata(section, NULL);
	if (!data)
		elf->damaged = true;
	if (!data || !data->d_buf)
		return NULL;
	if (header.sh_flags & SHF_COMPRESSED)
		inflate_section(elf, section, &header, data);
	else if (urs_text_starts_with(urs_elf_section_name(elf, section),
				      ".zdebug"))
		inflate_old_section(elf, section, data);
	return data->d_size ? data : NULL;
}

void urs_elf_section_replace(Elf_Scn *section, void *bytes, size_t size)
{
	Elf_Data *data = elf_getdata(section, NULL);
	GElf_Shdr header;

	if (!data || !gelf_getshdr(section, &header))
		return;
	data->d_type = ELF_T_BYTE;
	data->d_buf = bytes;
	data->d_size = size;
	header.sh_flags &= ~(u64)SHF_COMPRESSED;
	gelf_update_shdr(section, &header);
}

Elf_Scn *urs_elf_section_of_type(const struct urs_elf *elf, u32 type,
				 GElf_Shdr *header)
{
	Elf_Scn *section = NULL;

	while ((section = elf_nextscn(elf->elf, section)))
		if (gelf_getshdr(section, header) && header->sh_type == type)
			break;
	return section;
}
