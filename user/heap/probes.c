// SPDX-License-Identifier: GPL-2.0
#include "heap/probes.h"

#include <errno.h>

#include "base/error.h"
#include "heap/functions.h"
#include "heap/returns.h"

#define NONE UREGSAMPLE_NO_REGISTER
#define ARGUMENTS 3
/* How many instructions an entry's probe may be moved past. */
#define SKIPPED_MAX 8

struct convention {
	u8 arguments[ARGUMENTS];
	/* The decoder reports every register that an instruction writes. */
	bool knows_writes;
};

static const struct convention conventions[] = {
	[URS_MACHINE_X86_64] = { { URS_X86_DI, URS_X86_SI, URS_X86_DX }, true },
	[URS_MACHINE_ARM64] = { { 0, 1, 2 }, false },
};

struct entry {
	u64 address;
	const struct urs_heap_function *function;
};

struct finder {
	struct urs_binary *binary;
	const struct convention *convention;
	struct urs_heap_probes *probes;
	URS_VEC(struct entry) entries;
	bool has_malloc;
};

static bool allocates(const struct entry *entry)
{
	return entry->function->role == UREGSAMPLE_ROLE_ALLOCATE ||
	       entry->function->role == UREGSAMPLE_ROLE_MAP;
}

static void add_entry(struct finder *finder, struct entry added)
{
	finder->has_malloc |= !strcmp(added.function->name, "malloc");
	urs_vec_for_each(entry, &finder->entries)
		if (entry->address == added.address)
			return;
	*urs_vec_push(&finder->entries) = added;
}

static void find_entries(struct finder *finder, struct urs_elf *elf, u32 type)
{
	struct urs_elf_symbols table;

	urs_elf_symbols_open(&table, elf, type);
	for (u32 index = 0; index < table.count; index++) {
		const struct urs_heap_function *function;
		urs_autofree char *name = NULL;
		GElf_Sym symbol;

		urs_elf_symbols_get(&table, index, &symbol);
		if (symbol.st_shndx == SHN_UNDEF ||
		    GELF_ST_TYPE(symbol.st_info) != STT_FUNC)
			continue;
		name = urs_elf_symbols_name(&table, index);
		function = urs_heap_function_find(name);
		if (function)
			add_entry(finder,
				  (struct entry){ symbol.st_value, function });
	}
}

static void add_probe(struct finder *finder, u64 address,
		      struct uregsample_probe probe)
{
	u8 link = finder->binary->arch->link;
	u64 offset;

	if (!urs_segments_to_offset(&finder->binary->segments, address,
				    &offset))
		return;
	probe.offset = offset;
	probe.link = link == URS_NO_REG ? NONE : link;
	*urs_vec_push(&finder->probes->list) = probe;
}

static bool is_push(const struct urs_arch *arch,
		    const struct urs_instruction *instruction)
{
	return instruction->nr_effects == 2 &&
	       instruction->effects[0].kind == URS_EFFECT_STORE &&
	       instruction->effects[0].base == arch->sp;
}

static bool writes_any(const struct urs_instruction *instruction, u64 registers)
{
	u64 written = instruction->clobbered;

	for (u8 i = 0; i < instruction->nr_effects; i++)
		if (instruction->effects[i].kind != URS_EFFECT_STORE)
			written |= BIT_ULL(instruction->effects[i].reg);
	return written & registers;
}

/*
 * The kernel emulates a jump or a push, while any other instruction takes a
 * second trap. So the probe goes to the first of those, if all before it leave
 * the arguments alone. It never goes on a NOP, which some kernels refuse.
 */
static u64 place_entry(const struct finder *finder,
		       const struct urs_return_search *search,
		       const struct entry *entry)
{
	const struct urs_arch *arch = finder->binary->arch;
	u64 needed = arch->preserved | BIT_ULL(arch->sp);
	u64 at = entry->address, fallback = at;

	for (size_t i = 0; entry->function->arguments[i]; i++)
		needed |= BIT_ULL(finder->convention->arguments[i]);
	for (int i = 0; i < SKIPPED_MAX && finder->convention->knows_writes;
	     i++) {
		struct urs_instruction instruction;

		urs_return_search_decode(search, at, &instruction);
		if (instruction.flow == URS_FLOW_BRANCH ||
		    instruction.flow == URS_FLOW_JUMP ||
		    is_push(arch, &instruction))
			return at;
		if (instruction.flow != URS_FLOW_NEXT ||
		    writes_any(&instruction, needed) ||
		    urs_map_get(&search->targets, at + instruction.size))
			break;
		if (instruction.is_padding && fallback == at)
			fallback += instruction.size;
		at += instruction.size;
	}
	return fallback;
}

static u8 register_of(const struct finder *finder, const struct entry *entry,
		      char letter)
{
	const char *arguments = entry->function->arguments;
	const char *found = strchr(arguments, letter);

	return found ? finder->convention->arguments[found - arguments] : NONE;
}

static void add_entry_probe(struct finder *finder,
			    const struct urs_return_search *search,
			    const struct entry *entry)
{
	add_probe(finder, place_entry(finder, search, entry),
		  (struct uregsample_probe){
			  .role = entry->function->role,
			  .address = register_of(finder, entry, 'a'),
			  .size = register_of(finder, entry, 's'),
			  .count = register_of(finder, entry, 'c'),
			  .old_size = register_of(finder, entry, 'o'),
			  .result = register_of(finder, entry, 'r'),
		  });
}

static void add_return_probes(struct finder *finder,
			      const struct urs_return_search *search)
{
	urs_map_for_each(slot, &search->returns) {
		u8 value = slot->value == URS_RETURN_IN_RESULT ?
				   finder->binary->arch->result :
				   finder->convention->arguments[0];

		add_probe(finder, slot->key,
			  (struct uregsample_probe){ 0, UREGSAMPLE_ROLE_RETURN,
						     value, NONE, NONE, NONE,
						     NONE });
	}
}

/* Whatever can free a block is probed before anything that can allocate one. */
static void add_probes(struct finder *finder, struct urs_return_search *search)
{
	urs_vec_for_each(entry, &finder->entries)
		if (allocates(entry))
			urs_return_search_add(search, entry->address);
	urs_vec_for_each(entry, &finder->entries)
		urs_map_set(&search->targets, entry->address, true);
	urs_vec_for_each(entry, &finder->entries)
		if (!allocates(entry))
			add_entry_probe(finder, search, entry);
	add_return_probes(finder, search);
	urs_vec_for_each(entry, &finder->entries)
		if (allocates(entry) && strchr(entry->function->arguments, 'a'))
			add_entry_probe(finder, search, entry);
	urs_vec_for_each(entry, &finder->entries)
		if (allocates(entry) &&
		    !strchr(entry->function->arguments, 'a'))
			add_entry_probe(finder, search, entry);
}

static int analyze(struct finder *finder, struct urs_object *object,
		   struct urs_elf *elf, struct urs_elf *full)
{
	struct urs_return_search search = {};
	struct urs_symtab symtab;

	finder->binary = urs_binary_of(object);
	if (!finder->binary || !finder->binary->arch ||
	    finder->binary->arch->word_size != sizeof(u64))
		return urs_fail(-EOPNOTSUPP, "only 64-bit code can be probed");
	finder->convention = &conventions[finder->binary->arch->machine];
	urs_symtab_init(&symtab, elf, full);
	search.binary = finder->binary;
	search.symtab = &symtab;
	search.plt = urs_plt_new(elf);
	add_probes(finder, &search);
	urs_plt_free(search.plt);
	urs_return_search_free(&search);
	urs_symtab_free(&symtab);
	return 0;
}

int urs_heap_probes_find(struct urs_object *object,
			 struct urs_heap_probes *probes)
{
	struct finder finder = { .probes = probes };
	struct urs_elf *elf = urs_object_open(object), *debug = NULL;
	GElf_Shdr header;
	int error = 0;

	if (!elf)
		return 0;
	find_entries(&finder, elf, SHT_DYNSYM);
	if (!finder.has_malloc &&
	    !urs_elf_section_of_type(elf, SHT_SYMTAB, &header))
		debug = urs_object_open_debug(object);
	find_entries(&finder, debug ?: elf, SHT_SYMTAB);
	/* Without it, a file's operator new only wraps another file's malloc(). */
	if (finder.has_malloc)
		error = analyze(&finder, object, elf, debug ?: elf);
	urs_vec_free(&finder.entries);
	urs_elf_close(debug);
	urs_elf_close(elf);
	return error;
}
