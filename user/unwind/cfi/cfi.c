// SPDX-License-Identifier: GPL-2.0
/* Finds the FDE for an address. libdw splits a section into its entries. */
#include "unwind/cfi/cfi.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <errno.h>

#include "base/vec.h"

#define FORMAT_MASK 0x0f
#define BASE_MASK 0x70
#define LENGTH_IS_64_BIT 0xffffffff
#define LONGEST_POINTER 10

static u64 read_encoded(struct urs_cursor *cursor, u8 encoding, u8 word_size)
{
	switch (encoding & FORMAT_MASK) {
	case DW_EH_PE_absptr:
		return word_size == 4 ? urs_cursor_u32(cursor) :
					urs_cursor_u64(cursor);
	case DW_EH_PE_uleb128:
		return urs_cursor_uleb(cursor);
	case DW_EH_PE_sleb128:
		return urs_cursor_sleb(cursor);
	case DW_EH_PE_udata2:
		return urs_cursor_u16(cursor);
	case DW_EH_PE_sdata2:
		return (s16)urs_cursor_u16(cursor);
	case DW_EH_PE_udata4:
		return urs_cursor_u32(cursor);
	case DW_EH_PE_sdata4:
		return (s32)urs_cursor_u32(cursor);
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return urs_cursor_u64(cursor);
	}
	urs_cursor_fail(cursor);
	return 0;
}

static u64 read_pointer(const struct urs_arch *arch, const struct urs_bytes *in,
			struct urs_cursor *cursor, u8 encoding)
{
	u64 here = in->address + (cursor->at - in->start);
	u64 value = read_encoded(cursor, encoding, arch->word_size);

	if ((encoding & BASE_MASK) == DW_EH_PE_pcrel)
		value += here;
	else if (encoding & ~FORMAT_MASK)
		urs_cursor_fail(cursor);
	return value & arch->word_mask;
}

u64 urs_cfi_read_pointer(const struct urs_cfi *cfi, struct urs_cursor *cursor,
			 u8 encoding)
{
	return read_pointer(cfi->arch, &cfi->section, cursor, encoding);
}

/* Some linkers and binary rewriters leave the table out of order. */
static bool is_sorted(const struct urs_cfi *cfi)
{
	for (u32 i = 1; i < cfi->count; i++)
		if (cfi->table[i - 1].code >= cfi->table[i].code)
			return false;
	return true;
}

int urs_cfi_read_header(struct urs_cfi *cfi, const struct urs_bytes *header,
			u64 *eh_frame)
{
	struct urs_cursor in = urs_cursor_over(header->start, header->size);
	u8 version = urs_cursor_u8(&in);
	u8 pointer_encoding = urs_cursor_u8(&in);
	u8 count_encoding = urs_cursor_u8(&in);
	u8 table_encoding = urs_cursor_u8(&in);
	u64 count;

	*eh_frame = read_pointer(cfi->arch, header, &in, pointer_encoding);
	if (in.failed || version != 1)
		return -EINVAL;
	if (count_encoding == DW_EH_PE_omit ||
	    table_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
		return 0;
	count = read_pointer(cfi->arch, header, &in, count_encoding);
	cfi->table = urs_cursor_take_array(&in, count, sizeof(*cfi->table));
	cfi->count = in.failed ? 0 : urs_min(count, UINT32_MAX);
	if (!is_sorted(cfi))
		cfi->count = 0;
	cfi->code_base = header->address;
	cfi->fde_base = header->address;
	return in.failed ? -EINVAL : 0;
}

/* libdw reads a CIE's augmentation data without a bounds check. */
static bool augmentation_fits(const struct urs_cfi *cfi, u64 offset)
{
	struct urs_cursor in =
		urs_cursor_over(cfi->section.start, cfi->section.size);
	size_t needed = 0, behind;
	bool wide;
	u64 length, id;

	urs_cursor_take(&in, offset);
	length = urs_cursor_u32(&in);
	wide = length == LENGTH_IS_64_BIT;
	if (wide)
		length = urs_cursor_u64(&in);
	if (in.failed || length > urs_cursor_left(&in))
		return false;
	behind = urs_cursor_left(&in) - length;
	id = wide ? urs_cursor_u64(&in) : (u64)(s32)urs_cursor_u32(&in);
	if (id != (cfi->is_eh_frame ? 0 : UINT64_MAX))
		return true;
	urs_cursor_u8(&in);
	for (const char *letter = urs_cursor_string(&in); *letter; letter++)
		needed += *letter == 'P' ? 1 + LONGEST_POINTER : 1;
	return !in.failed && needed <= behind;
}

static int read_entry(const struct urs_cfi *cfi, u64 offset,
		      Dwarf_CFI_Entry *entry, Dwarf_Off *next)
{
	unsigned char ident[EI_NIDENT] = {
		[EI_CLASS] = cfi->arch->word_size == 4 ? ELFCLASS32 :
							 ELFCLASS64,
		[EI_DATA] = ELFDATA2LSB,
	};
	Elf_Data data = {
		.d_buf = (void *)cfi->section.start,
		.d_size = cfi->section.size,
	};

	if (!augmentation_fits(cfi, offset) ||
	    dwarf_next_cfi(ident, &data, cfi->is_eh_frame, offset, next, entry))
		return -EINVAL;
	return 0;
}

static int read_augmentation(const struct urs_cfi *cfi, const Dwarf_CIE *cie,
			     struct urs_fde *fde)
{
	const char *letter = cie->augmentation;
	struct urs_cursor data = urs_cursor_over(NULL, 0);

	fde->encoding = DW_EH_PE_absptr;
	fde->is_signal_frame = false;
	fde->has_augmentation = *letter == 'z';
	if (fde->has_augmentation) {
		data = urs_cursor_over(cie->augmentation_data,
				       cie->augmentation_data_size);
		letter++;
	}
	for (; *letter; letter++) {
		if (*letter == 'R')
			fde->encoding = urs_cursor_u8(&data);
		else if (*letter == 'L')
			urs_cursor_u8(&data);
		else if (*letter == 'P')
			read_encoded(&data, urs_cursor_u8(&data),
				     cfi->arch->word_size);
		else if (*letter == 'S')
			fde->is_signal_frame = true;
		else if (*letter != 'B' && *letter != 'G') /* arm64: no data */
			return -EINVAL;
	}
	return data.failed ? -EINVAL : 0;
}

static int read_cie(const struct urs_cfi *cfi, u64 offset, struct urs_fde *fde)
{
	Dwarf_CFI_Entry entry;
	const Dwarf_CIE *cie = &entry.cie;
	Dwarf_Off next;

	if (read_entry(cfi, offset, &entry, &next) ||
	    !dwarf_cfi_cie_p(&entry) ||
	    cie->initial_instructions > cie->initial_instructions_end)
		return -EINVAL;
	fde->code_factor = cie->code_alignment_factor;
	fde->data_factor = cie->data_alignment_factor;
	fde->return_column = cie->return_address_register;
	fde->initial_program = (struct urs_cursor){
		.at = cie->initial_instructions,
		.end = cie->initial_instructions_end,
	};
	return read_augmentation(cfi, cie, fde);
}

static int read_fde(const struct urs_cfi *cfi, const Dwarf_FDE *entry,
		    struct urs_fde *fde)
{
	struct urs_cursor in = { .at = entry->start, .end = entry->end };

	if (in.at > in.end || read_cie(cfi, entry->CIE_pointer, fde))
		return -EINVAL;
	fde->start = urs_cfi_read_pointer(cfi, &in, fde->encoding);
	fde->size = read_encoded(&in, fde->encoding, cfi->arch->word_size);
	if (fde->has_augmentation)
		urs_cursor_take(&in, urs_cursor_uleb(&in));
	fde->program = in;
	return in.failed ? -EINVAL : 0;
}

static int compare_entries(const void *left, const void *right)
{
	const struct urs_cfi_entry *a = left, *b = right;

	return (a->code > b->code) - (a->code < b->code);
}

static bool is_section_end(const struct urs_cfi *cfi, u64 offset)
{
	static const u8 terminator[4];

	return offset + sizeof(terminator) > cfi->section.size ||
	       !memcmp(cfi->section.start + offset, terminator,
		       sizeof(terminator));
}

void urs_cfi_build_table(struct urs_cfi *cfi, u64 code_base)
{
	URS_VEC(struct urs_cfi_entry) table = {};
	Dwarf_Off next;

	for (u64 offset = 0; !is_section_end(cfi, offset); offset = next) {
		Dwarf_CFI_Entry entry;
		struct urs_fde fde;
		s64 code;

		if (read_entry(cfi, offset, &entry, &next) || next <= offset) {
			cfi->damaged = true;
			break;
		}
		if (dwarf_cfi_cie_p(&entry))
			continue;
		if (read_fde(cfi, &entry.fde, &fde)) {
			cfi->damaged = true;
			continue;
		}
		/* Linkers leave the FDEs of discarded functions at 0. */
		code = (s64)(fde.start - code_base);
		if (fde.start && fde.size && code == (s32)code)
			*urs_vec_push(&table) =
				(struct urs_cfi_entry){ (s32)code,
							(s32)offset };
	}
	urs_vec_sort(&table, compare_entries);
	cfi->table = table.items;
	cfi->count = table.count;
	cfi->owns_table = true;
	cfi->code_base = code_base;
	cfi->fde_base = cfi->section.address;
}

void urs_cfi_free(struct urs_cfi *cfi)
{
	if (cfi->owns_table)
		free((void *)cfi->table);
	*cfi = (struct urs_cfi){};
}

/* The last entry at or below @code, if there is one, else the first. */
static const struct urs_cfi_entry *search_table(const struct urs_cfi *cfi,
						s64 code)
{
	const struct urs_cfi_entry *entry = cfi->table;

	for (u32 left = cfi->count; left > 1; left -= left / 2) {
		/* Branchless, with both possible next probes prefetched. */
		__builtin_prefetch(&entry[left / 4]);
		__builtin_prefetch(&entry[left / 2 + left / 4]);
		entry += (left / 2) & -(u32)(entry[left / 2].code <= code);
	}
	return entry;
}

int urs_cfi_find(const struct urs_cfi *cfi, u64 address, struct urs_fde *fde)
{
	s64 code = (s64)(address - cfi->code_base);
	const struct urs_cfi_entry *found;
	Dwarf_CFI_Entry entry;
	Dwarf_Off next;

	if (!cfi->count)
		return -ENOENT;
	found = search_table(cfi, code);
	if (found->code > code)
		return -ENOENT;
	fde->offset = cfi->fde_base + found->fde - cfi->section.address;
	if (read_entry(cfi, fde->offset, &entry, &next) ||
	    dwarf_cfi_cie_p(&entry) || read_fde(cfi, &entry.fde, fde) ||
	    fde->start != cfi->code_base + found->code)
		return -EINVAL;
	return address - fde->start < fde->size ? 0 : -ENOENT;
}
