// SPDX-License-Identifier: GPL-2.0
#include "symbols/dwarf/dwarf.h"

#include <dwarf.h>

#include "base/map.h"
#include "symbols/demangle.h"
#include "symbols/dwarf/cxx_name.h"
#include "symbols/dwarf/line_table.h"
#include "symbols/dwarf/unit.h"

/* The memory that libdw keeps for each unit that it has seen. */
#define LIBDW_UNIT_SIZE 2048

struct unit {
	Dwarf_Die die;
	/* Both are read when the first address is asked for. */
	struct urs_dwarf_unit *functions;
	struct urs_line_table lines;
};

struct urs_dwarf {
	struct urs_dwarf_files files;
	struct urs_line_sections line_sections;
	struct urs_die_context context;
	struct urs_ranges ranges; /* to @units */
	URS_VEC(struct unit) units;
	struct urs_map
		names; /* urs_dwarf_name, by the address of the declaration */
	size_t memory;
};

bool urs_dwarf_is_in(const struct urs_elf *elf)
{
	return elf && urs_elf_section(elf, ".debug_info", NULL);
}

static u64 find_code_start(const struct urs_elf *elf)
{
	Elf_Scn *section = NULL;
	u64 start = UINT64_MAX;
	GElf_Shdr header;

	while ((section = elf_nextscn(elf->elf, section)))
		if (gelf_getshdr(section, &header) &&
		    header.sh_flags & SHF_EXECINSTR)
			start = urs_min(start, header.sh_addr);
	return start;
}

/* Reads each unit's own ranges, because clang leaves out .debug_aranges. */
static void index_units(struct urs_dwarf *dwarf)
{
	Dwarf_CU *last = NULL;
	Dwarf_Die die;
	int result;
	u8 type;

	while (!(result = dwarf_get_units(dwarf->files.main.dwarf, last, &last,
					  NULL, &type, &die, NULL)) &&
	       dwarf->memory < URS_DWARF_UNITS_MAX * (size_t)LIBDW_UNIT_SIZE) {
		dwarf->memory += LIBDW_UNIT_SIZE;
		if ((type == DW_UT_compile || type == DW_UT_skeleton) &&
		    urs_die_ranges(&dwarf->context, &die, &dwarf->ranges,
				   dwarf->units.count))
			*urs_vec_push(&dwarf->units) =
				(struct unit){ .die = die };
	}
	if (result < 0)
		dwarf->files.main.elf->damaged = true;
	urs_ranges_sort(&dwarf->ranges);
}

int urs_dwarf_open(struct urs_elf *elf, const char *path, u32 pid,
		   struct urs_dwarf **result)
{
	struct urs_dwarf *dwarf = urs_new(struct urs_dwarf);
	int error = urs_dwarf_files_open(&dwarf->files, elf, path, pid);

	if (error) {
		urs_dwarf_free(dwarf);
		return error;
	}
	dwarf->line_sections = (struct urs_line_sections){
		.lines = urs_dwarf_section(elf, ".debug_line"),
		.strings = urs_dwarf_section(elf, ".debug_str"),
		.line_strings = urs_dwarf_section(elf, ".debug_line_str"),
	};
	dwarf->context.code_start = find_code_start(elf);
	index_units(dwarf);
	*result = dwarf;
	return 0;
}

void urs_dwarf_free(struct urs_dwarf *dwarf)
{
	if (!dwarf)
		return;
	urs_vec_for_each(unit, &dwarf->units) {
		urs_dwarf_unit_free(unit->functions);
		urs_line_table_close(&unit->lines);
	}
	urs_vec_free(&dwarf->units);
	urs_vec_free(&dwarf->ranges.list);
	urs_map_for_each(slot, &dwarf->names) {
		struct urs_dwarf_name *name = slot->pointer;

		free(name->function);
		free(name->parameters);
		free(name);
	}
	urs_map_free(&dwarf->names);
	urs_dwarf_files_close(&dwarf->files);
	free(dwarf);
}

size_t urs_dwarf_memory(const struct urs_dwarf *dwarf)
{
	return dwarf ? dwarf->memory + dwarf->files.memory : 0;
}

static void open_unit(struct urs_dwarf *dwarf, struct unit *unit)
{
	struct urs_die_context context = dwarf->context;
	struct urs_elf *elf = dwarf->files.main.elf, *split;
	Dwarf_Die root = unit->die;
	Dwarf_Word offset;

	split = urs_dwarf_files_split(&dwarf->files, &unit->die, &root);
	if (split)
		urs_die_context_split(&context, &unit->die, elf, split);
	unit->functions = urs_dwarf_unit_new(&root, &context, &dwarf->memory);
	if (!urs_die_number(&unit->die, DW_AT_stmt_list, &offset))
		return;
	if (!urs_line_table_open(&unit->lines, &dwarf->line_sections, offset,
				 urs_die_text(&unit->die, DW_AT_comp_dir)))
		urs_line_table_index(&unit->lines, context.code_start);
	else
		elf->damaged = true;
	dwarf->memory += urs_line_table_memory(&unit->lines);
}

static const char *inherited_text(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

/*
 * Uses only mangled linkage names: in C they are asm labels like __GI_memcpy.
 */
static const char *symbol_of(Dwarf_Die *die)
{
	const char *name = inherited_text(die, DW_AT_linkage_name);

	if (!name)
		name = inherited_text(die, DW_AT_MIPS_linkage_name);
	if (!name || !urs_is_mangled(name))
		name = inherited_text(die, DW_AT_name);
	return name && *name ? name : NULL;
}

/* For a function without a mangled name: main(), or one that is extern "C". */
static bool has_c_linkage(Dwarf_Die *declaration)
{
	return dwarf_hasattr(declaration, DW_AT_external) &&
	       !dwarf_hasattr(declaration, DW_AT_object_pointer);
}

static const struct urs_dwarf_name *read_name(struct urs_dwarf *dwarf,
					      Dwarf_Die *die)
{
	static const struct urs_dwarf_name nameless;
	const char *symbol = symbol_of(die);
	Dwarf_Die declaration = urs_die_declaration(die);
	struct urs_dwarf_name *name;

	if (!symbol)
		return &nameless;
	name = urs_map_get_pointer(&dwarf->names, (uintptr_t)declaration.addr);
	if (name)
		return name;
	name = urs_new(struct urs_dwarf_name);
	if (!urs_is_mangled(symbol) && urs_die_is_cxx(&declaration) &&
	    !has_c_linkage(&declaration)) {
		name->function = urs_die_qualified_name(&declaration);
		name->parameters = urs_die_parameters(&declaration);
	} else {
		name->function = urs_demangle(symbol);
		name->parameters = urs_demangle_parameters(symbol);
	}
	urs_map_set_pointer(&dwarf->names, (uintptr_t)declaration.addr, name);
	dwarf->memory += strlen(name->function) +
			 strlen(name->parameters ?: "") +
			 6 * sizeof(struct urs_map_slot);
	return name;
}

/* Reads a scope's name and call site, the first time that it is needed. */
static void describe(struct urs_dwarf *dwarf, struct urs_scope *scope)
{
	Dwarf_Word number;
	int line;

	if (scope->name)
		return;
	scope->name = read_name(dwarf, &scope->die);
	if (!dwarf_decl_line(&scope->die, &line))
		scope->start_line = line;
	scope->call_file = UINT32_MAX;
	if (urs_die_number(&scope->die, DW_AT_call_file, &number))
		scope->call_file = number;
	if (urs_die_number(&scope->die, DW_AT_call_line, &number))
		scope->call_line = number;
}

static struct urs_name source_line(struct unit *unit, u32 file, u32 line)
{
	const char *source = urs_line_table_path(&unit->lines, file);

	return (struct urs_name){ .source = source, .line = source ? line : 0 };
}

static struct unit *find_unit(struct urs_dwarf *dwarf, u64 address)
{
	const struct urs_code_range *range =
		urs_ranges_find(&dwarf->ranges, address);
	struct unit *unit = range ? &dwarf->units.items[range->value] : NULL;

	if (unit && !unit->functions)
		open_unit(dwarf, unit);
	return unit;
}

const char *urs_dwarf_callee(struct urs_dwarf *dwarf, u64 return_address)
{
	struct unit *unit = find_unit(dwarf, return_address - 1);
	Dwarf_Die callee;

	if (!unit ||
	    !urs_dwarf_unit_callee(unit->functions, return_address, &callee))
		return NULL;
	return symbol_of(&callee);
}

u32 urs_dwarf_lookup(struct urs_dwarf *dwarf, u64 address,
		     struct urs_name names[URS_INLINE_DEPTH_MAX], u64 *start)
{
	struct unit *unit = find_unit(dwarf, address);
	u32 file, line, count = 0;
	struct urs_scope *scope;

	names[0] = (struct urs_name){};
	if (!unit)
		return 1;
	if (urs_line_table_find(&unit->lines, address, &file, &line))
		names[0] = source_line(unit, file, line);
	scope = urs_dwarf_unit_find(unit->functions, address, start);
	for (; scope; scope -= scope->parent) {
		describe(dwarf, scope);
		names[count].function = scope->name->function;
		names[count].parameters = scope->name->parameters;
		names[count].start_line = scope->start_line;
		if (!scope->parent)
			break;
		/* A call that is too deep, or has no name, is left out. */
		count += scope->name->function &&
			 scope->depth < URS_INLINE_DEPTH_MAX;
		names[count] =
			source_line(unit, scope->call_file, scope->call_line);
	}
	return count + 1;
}
