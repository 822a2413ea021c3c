// SPDX-License-Identifier: GPL-2.0
#include "symbols/names.h"

#include "base/map.h"
#include "object/content.h"
#include "object/find/debuginfod.h"
#include "symbols/demangle.h"
#include "symbols/dwarf/dwarf.h"
#include "symbols/elf/mini_debug.h"
#include "symbols/elf/plt.h"
#include "unwind/function.h"

struct urs_names {
	/* Any of these may be NULL. */
	struct urs_elf *elf;
	struct urs_elf *debug;
	struct urs_elf *mini;
	struct urs_plt *plt;
	struct urs_dwarf *dwarf;

	struct urs_symtab symtab;
	struct urs_map by_start; /* demangled names; "" for none */
	size_t memory;
};

static bool has_symtab(const struct urs_elf *elf)
{
	return elf && urs_elf_section(elf, ".symtab", NULL);
}

static bool is_self_contained(const struct urs_elf *elf, bool no_inline)
{
	return has_symtab(elf) && (no_inline || urs_dwarf_is_in(elf));
}

static struct urs_elf *open_debug(struct urs_object *object)
{
	struct urs_elf *debug = urs_object_open_debug(object);

	if (debug)
		return debug;
	return urs_elf_adopt(urs_debuginfod_fetch(urs_object_build_id(object),
						  URS_DEBUGINFOD_DEBUG));
}

static void open_symtab(struct urs_names *names)
{
	struct urs_elf *full;

	if (has_symtab(names->debug))
		full = names->debug;
	else if (has_symtab(names->elf))
		full = names->elf;
	else
		full = names->mini = urs_mini_debug_open(names->elf);
	urs_symtab_init(&names->symtab, names->elf, full);
}

static void open_dwarf(struct urs_names *names, struct urs_object *object)
{
	struct urs_elf *elf = urs_dwarf_is_in(names->elf) ? names->elf :
							    names->debug;

	if (!urs_dwarf_is_in(elf))
		return;
	if (urs_dwarf_open(elf, urs_object_path(object), urs_object_pid(object),
			   &names->dwarf))
		elf->damaged = true;
}

struct urs_names *urs_names_new(struct urs_object *object, bool no_inline)
{
	struct urs_names *names = urs_new(struct urs_names);

	names->elf = urs_object_open(object);
	if (!names->elf)
		return names;
	if (!is_self_contained(names->elf, no_inline))
		names->debug = open_debug(object);
	open_symtab(names);
	names->plt = urs_plt_new(names->elf);
	if (!no_inline)
		open_dwarf(names, object);
	return names;
}

void urs_names_free(struct urs_names *names)
{
	urs_map_for_each(slot, &names->by_start)
		free(slot->pointer);
	urs_map_free(&names->by_start);
	urs_symtab_free(&names->symtab);
	urs_dwarf_free(names->dwarf);
	urs_plt_free(names->plt);
	urs_elf_close(names->mini);
	urs_elf_close(names->debug);
	urs_elf_close(names->elf);
	free(names);
}

size_t urs_names_memory(const struct urs_names *names)
{
	size_t total = names->memory +
		       urs_ranges_memory(&names->symtab.functions) +
		       urs_ranges_memory(&names->symtab.labels);

	if (names->elf)
		total += names->elf->inflated;
	if (names->debug)
		total += names->debug->inflated;
	return total + urs_dwarf_memory(names->dwarf);
}

/* Names cannot be trusted once their file has been overwritten in place. */
static bool is_intact(const struct urs_names *names, struct urs_object *object)
{
	if (urs_image_is_intact(names->elf->image) &&
	    (!names->debug || urs_image_is_intact(names->debug->image)))
		return true;
	urs_object_warn(object, "overwritten while it was being read");
	return false;
}

enum origin {
	FROM_SYMBOLS,
	FROM_PLT,
	FROM_GO,
};

static char *read_raw_name(struct urs_names *names, struct urs_object *object,
			   u64 start, enum origin origin)
{
	const char *name;

	if (origin == FROM_SYMBOLS)
		return urs_symtab_name(&names->symtab, start);
	if (origin == FROM_PLT)
		return urs_plt_target(names->plt, &names->symtab, start);
	name = urs_function_go_name(object, start, &start);
	return name ? urs_need(strndup(name, URS_NAME_MAX)) : NULL;
}

static char *read_name(struct urs_names *names, struct urs_object *object,
		       u64 start, enum origin origin)
{
	urs_autofree char *name = read_raw_name(names, object, start, origin);
	urs_autofree char *plain = NULL;

	if (!name || !*name || !is_intact(names, object))
		return urs_strdup("");
	if (origin != FROM_PLT)
		return urs_demangle(name);
	plain = urs_demangle(name);
	return urs_format("%s@plt", plain);
}

static const char *name_at(struct urs_names *names, struct urs_object *object,
			   u64 start, enum origin origin)
{
	char *name = urs_map_get_pointer(&names->by_start, start);

	if (!name) {
		name = read_name(names, object, start, origin);
		urs_map_set_pointer(&names->by_start, start, name);
		names->memory += strlen(name) + 4 * sizeof(struct urs_map_slot);
	}
	return *name ? name : NULL;
}

/*
 * A symbol with no size does not say where its code ends. Unwind info may;
 * failing that, only a full table shows that no other function lies between.
 */
static u64 find_unsized(const struct urs_names *names,
			struct urs_object *object, u64 address, bool *named)
{
	const struct urs_code_range *label =
		urs_ranges_find(&names->symtab.labels, address);
	u64 start, size;

	if (!urs_function_bounds(object, address, &start, &size)) {
		*named = label && label->start >= start;
		return *named ? label->start : start;
	}
	*named = label &&
		 (label->start == address || names->symtab.tables[1].count);
	return *named ? label->start : address;
}

static const char *find_function(struct urs_names *names,
				 struct urs_object *object, u64 address,
				 u64 *start)
{
	const struct urs_code_range *function =
		urs_ranges_find(&names->symtab.functions, address);
	bool named = true;

	if (!function && urs_function_go_name(object, address, start))
		return name_at(names, object, *start, FROM_GO);
	*start = function ? function->start :
			    find_unsized(names, object, address, &named);
	return named ? name_at(names, object, *start, FROM_SYMBOLS) : NULL;
}

static void warn_of_damage(const struct urs_names *names,
			   struct urs_object *object)
{
	const struct urs_elf *debug = names->debug;

	if (names->elf->damaged)
		urs_object_warn(object, "damaged: some names will be missing");
	else if (debug && (debug->damaged || debug->lost_sections))
		urs_object_warn(object, "its debug file is damaged");
}

void urs_names_lookup(struct urs_names *names, struct urs_object *object,
		      struct urs_name found[URS_INLINE_DEPTH_MAX],
		      struct urs_symbol *symbol)
{
	const char *function;
	u64 start = 0;

	if (!names->elf)
		return;
	if (urs_plt_find(names->plt, symbol->address, &symbol->start)) {
		found[0].function =
			name_at(names, object, symbol->start, FROM_PLT);
		return;
	}
	function =
		find_function(names, object, symbol->address, &symbol->start);
	if (names->dwarf && is_intact(names, object))
		symbol->nr_names = urs_dwarf_lookup(
			names->dwarf, symbol->address, found, &start);
	/* Prefer the symbol's name, so that --no-inline gives the same one. */
	if (function)
		found[symbol->nr_names - 1].function = function;
	else if (found[symbol->nr_names - 1].function)
		symbol->start = start;
	warn_of_damage(names, object);
}
