// SPDX-License-Identifier: GPL-2.0
#include "symbols/elf/plt.h"

#include "base/cursor.h"
#include "base/map.h"

#define RELOCATIONS_MAX (1U << 24)

#define X86_STUB_SIZE 16
#define X86_SHORT_STUB_SIZE 8
#define X86_ENDBR_SIZE 4
#define X86_BND 0xf2
#define X86_PUSH 0x68
#define X86_MOV_R11D 0xbb41
#define X86_MOV_ECX 0xb9
#define X86_JMP_MEMORY 0x25ff /* jmp *disp(%rip); absolute on i386 */
#define X86_JMP_EBX 0xa3ff /* jmp *disp(%ebx) */

#define ARM64_STUB_SIZE_MAX 32
#define ARM64_BR_X17 0xd61f0220
#define ARM64_NOP 0xd503201f

struct stubs {
	u64 address;
	const u8 *code;
	size_t size;
};

struct relocation {
	u32 symbol; /* 0 for an IFUNC of this file */
	u64 resolver;
};

struct urs_plt {
	struct urs_elf *elf;
	URS_VEC(struct stubs) sections;

	bool have_relocations;
	URS_VEC(struct relocation) relocations;
	struct urs_map by_slot; /* to an index in @relocations, plus 1 */
};

struct urs_plt *urs_plt_new(struct urs_elf *elf)
{
	static const char *const names[] = { ".plt", ".plt.sec", ".plt.got",
					     ".iplt" };
	struct urs_plt *plt = urs_new(struct urs_plt);
	int machine = elf->header.e_machine;

	plt->elf = elf;
	if (machine != EM_X86_64 && machine != EM_386 && machine != EM_AARCH64)
		return plt;
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		GElf_Shdr header;
		const Elf_Data *data = urs_elf_section_data(
			elf, urs_elf_section(elf, names[i], &header));

		if (data)
			*urs_vec_push(&plt->sections) =
				(struct stubs){ header.sh_addr, data->d_buf,
						data->d_size };
	}
	return plt;
}

void urs_plt_free(struct urs_plt *plt)
{
	if (!plt)
		return;
	urs_vec_free(&plt->sections);
	urs_vec_free(&plt->relocations);
	urs_map_free(&plt->by_slot);
	free(plt);
}

static const struct stubs *find_section(const struct urs_plt *plt, u64 address)
{
	urs_vec_for_each(section, &plt->sections)
		if (address - section->address < section->size)
			return section;
	return NULL;
}

static struct urs_cursor code_at(const struct stubs *section, u64 offset)
{
	struct urs_cursor code = urs_cursor_over(section->code, section->size);

	urs_cursor_take(&code, offset);
	return code;
}

/* Skips @size bytes if the code starts with the low bytes of @opcode. */
static bool skip(struct urs_cursor *code, u32 opcode, size_t opcode_size,
		 size_t size)
{
	if (urs_cursor_left(code) < size ||
	    memcmp(code->at, &opcode, opcode_size) != 0)
		return false;
	urs_cursor_take(code, size);
	return true;
}

static bool skip_endbr(struct urs_cursor *code)
{
	return skip(code, 0x1e0ff3, 3, X86_ENDBR_SIZE);
}

/* A short stub is a jump and a nop. A long one has a push after its jump. */
static size_t x86_stub_size(const struct stubs *section)
{
	struct urs_cursor code = code_at(section, 0);
	bool has_bnd = skip(&code, X86_BND, 1, 1);

	if (!skip(&code, X86_JMP_MEMORY, 2, 6) &&
	    !skip(&code, X86_JMP_EBX, 2, 6))
		return X86_STUB_SIZE;
	return has_bnd || !skip(&code, X86_PUSH, 1, 1) ? X86_SHORT_STUB_SIZE :
							 X86_STUB_SIZE;
}

static u32 arm64_instruction(const struct stubs *section, u64 offset)
{
	struct urs_cursor code = code_at(section, offset);

	return urs_cursor_u32(&code);
}

/* A stub starts after the branch that ends the last one, and its padding. */
static u64 arm64_stub_start(const struct stubs *section, u64 offset)
{
	u64 start = offset & ~3ULL;

	while (start && offset - start < ARM64_STUB_SIZE_MAX &&
	       arm64_instruction(section, start - 4) != ARM64_BR_X17)
		start -= 4;
	while (start + 4 <= offset &&
	       arm64_instruction(section, start) == ARM64_NOP)
		start += 4;
	return start;
}

bool urs_plt_find(const struct urs_plt *plt, u64 address, u64 *start)
{
	const struct stubs *section = find_section(plt, address);
	u64 offset;

	if (!section)
		return false;
	offset = address - section->address;
	if (plt->elf->header.e_machine == EM_AARCH64)
		offset = arm64_stub_start(section, offset);
	else
		offset -= offset % x86_stub_size(section);
	*start = section->address + offset;
	return true;
}

/* Reads entry @index of a section of relocations, with or without addends. */
static bool get_relocation(Elf_Data *data, u32 index, GElf_Rela *entry)
{
	GElf_Rel rel;

	if (!data || index >= RELOCATIONS_MAX)
		return false;
	if (data->d_type == ELF_T_RELA)
		return gelf_getrela(data, (int)index, entry);
	if (!gelf_getrel(data, (int)index, &rel))
		return false;
	*entry = (GElf_Rela){ rel.r_offset, rel.r_info };
	return true;
}

/* A lazy-binding stub pushes its relocation's index, or on i386 its offset. */
static u64 x86_lazy_slot(struct urs_elf *elf, u32 operand)
{
	bool is_i386 = elf->header.e_machine == EM_386;
	GElf_Rela entry;

	if (!get_relocation(
		    urs_elf_named_data(elf, is_i386 ? ".rel.plt" : ".rela.plt"),
		    is_i386 ? operand / sizeof(Elf32_Rel) : operand, &entry))
		return 0;
	return entry.r_offset;
}

static u64 i386_got(const struct urs_elf *elf)
{
	GElf_Shdr header;

	if (urs_elf_section(elf, ".got.plt", &header) ||
	    urs_elf_section(elf, ".got", &header))
		return header.sh_addr;
	return 0;
}

static u64 x86_slot(struct urs_elf *elf, const struct stubs *section,
		    u64 offset)
{
	struct urs_cursor code = code_at(section, offset);
	s32 distance;

	skip_endbr(&code);
	if (skip(&code, X86_PUSH, 1, 1))
		return x86_lazy_slot(elf, urs_cursor_u32(&code));
	if (!skip(&code, X86_MOV_R11D, 2, 6))
		skip(&code, X86_MOV_ECX, 1, 5);
	skip(&code, X86_BND, 1, 1);
	if (skip(&code, X86_JMP_EBX, 2, 2))
		return (u32)(i386_got(elf) + urs_cursor_u32(&code));
	if (!skip(&code, X86_JMP_MEMORY, 2, 2))
		return 0;
	distance = (s32)urs_cursor_u32(&code);
	if (elf->header.e_machine == EM_386)
		return (u32)distance;
	return section->address + (code.at - section->code) + distance;
}

/* adrp x16, PAGE; ldr x17, [x16, OFFSET] */
static u64 arm64_slot(const struct stubs *section, u64 offset)
{
	for (u64 at = offset; at < offset + ARM64_STUB_SIZE_MAX; at += 4) {
		u32 page = arm64_instruction(section, at);
		u32 load = arm64_instruction(section, at + 4);
		u32 pages = (page >> 5 & 0x7ffff) << 2 | (page >> 29 & 3);

		if ((page & 0x9f00001f) != 0x90000010 ||
		    (load & 0xffc003ff) != 0xf9400211)
			continue;
		return ((section->address + at) & ~0xfffULL) +
		       (s64)(s32)(pages << 11) * 2 +
		       (u64)(load >> 10 & 0xfff) * sizeof(u64);
	}
	return 0;
}

static bool is_ifunc(const struct urs_elf *elf, u32 type)
{
	switch (elf->header.e_machine) {
	case EM_X86_64:
		return type == R_X86_64_IRELATIVE;
	case EM_386:
		return type == R_386_IRELATIVE;
	default:
		return type == R_AARCH64_IRELATIVE;
	}
}

static bool is_import(const struct urs_elf *elf, u32 type)
{
	if (elf->header.e_machine == EM_AARCH64)
		return type == R_AARCH64_JUMP_SLOT ||
		       type == R_AARCH64_GLOB_DAT;
	/* i386 has the same numbers. */
	return type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT;
}

/* A relocation without an addend keeps it in the GOT slot. */
static u64 read_slot(const struct urs_elf *elf, u64 slot)
{
	struct urs_cursor file =
		urs_cursor_over(elf->image->bytes, elf->image->size);
	struct urs_segments segments = {};
	u64 offset = UINT64_MAX;

	urs_elf_segments(elf, &segments);
	urs_segments_to_offset(&segments, slot, &offset);
	urs_vec_free(&segments.list);
	urs_cursor_take(&file, offset);
	return urs_cursor_u32(&file);
}

static void read_relocations(struct urs_plt *plt, const char *name)
{
	Elf_Data *data = urs_elf_named_data(plt->elf, name);
	GElf_Rela entry;

	for (u32 i = 0; get_relocation(data, i, &entry) &&
			plt->relocations.count < URS_SYMBOLS_MAX / 8;
	     i++) {
		u32 type = GELF_R_TYPE(entry.r_info);

		if (!is_import(plt->elf, type) && !is_ifunc(plt->elf, type))
			continue;
		*urs_vec_push(&plt->relocations) = (struct relocation){
			.symbol = GELF_R_SYM(entry.r_info),
			.resolver = entry.r_addend,
		};
		urs_map_set(&plt->by_slot, entry.r_offset,
			    plt->relocations.count);
	}
}

static const struct relocation *find_relocation(struct urs_plt *plt, u64 slot)
{
	static const char *const names[] = { ".rela.plt", ".rela.dyn",
					     ".rel.plt", ".rel.dyn" };
	u64 found;

	for (size_t i = 0; !plt->have_relocations && i < ARRAY_SIZE(names); i++)
		read_relocations(plt, names[i]);
	plt->have_relocations = true;
	found = urs_map_get(&plt->by_slot, slot);
	return found ? &plt->relocations.items[found - 1] : NULL;
}

char *urs_plt_target(struct urs_plt *plt, const struct urs_symtab *symtab,
		     u64 start)
{
	const struct stubs *section = find_section(plt, start);
	const struct relocation *relocation;
	u64 slot;

	if (!section)
		return NULL;
	if (plt->elf->header.e_machine == EM_AARCH64)
		slot = arm64_slot(section, start - section->address);
	else
		slot = x86_slot(plt->elf, section, start - section->address);
	relocation = find_relocation(plt, slot);
	if (!relocation)
		return NULL;
	if (relocation->symbol)
		return urs_elf_symbols_name(&symtab->tables[0],
					    relocation->symbol);
	return urs_symtab_name(symtab, relocation->resolver ?
					       relocation->resolver :
					       read_slot(plt->elf, slot));
}
