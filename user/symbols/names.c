// SPDX-License-Identifier: GPL-2.0
#include "symbols/names.h"

#include "base/map.h"
#include "object/content.h"
#include "object/find/debuginfod.h"
#include "runtimes/runtimes.h"
#include "symbols/demangle.h"
#include "symbols/dwarf/dwarf.h"
#include "symbols/elf/extent.h"
#include "symbols/elf/function.h"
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
	struct urs_map by_start; /* struct urs_elf_function */
	struct urs_elf_function
		chosen; /* the last of the folded functions asked for */
	bool no_inline;
	bool tried_dwarf;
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

/* Opens DWARF on first use, since Go's code needs none. */
static struct urs_dwarf *get_dwarf(struct urs_names *names,
				   struct urs_object *object)
{
	struct urs_elf *elf;

	if (names->tried_dwarf || names->no_inline)
		return names->dwarf;
	names->tried_dwarf = true;
	elf = urs_dwarf_is_in(names->elf) ? names->elf : names->debug;
	if (urs_dwarf_is_in(elf) &&
	    urs_dwarf_open(elf, urs_object_path(object), urs_object_pid(object),
			   &names->dwarf))
		elf->damaged = true;
	return names->dwarf;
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
	names->no_inline = no_inline;
	return names;
}

void urs_names_free(struct urs_names *names)
{
	urs_map_for_each(slot, &names->by_start) {
		urs_elf_function_clear(slot->pointer);
		free(slot->pointer);
	}
	urs_elf_function_clear(&names->chosen);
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
	FROM_RUNTIME,
};

static void read_function(struct urs_names *names, struct urs_object *object,
			  u64 start, enum origin origin,
			  struct urs_elf_function *function)
{
	urs_autofree char *symbol = NULL;
	urs_autofree char *plain = NULL;

	if (origin == FROM_SYMBOLS)
		symbol = urs_symtab_name(&names->symtab, start);
	else if (origin == FROM_PLT)
		symbol = urs_plt_target(names->plt, &names->symtab, start);
	else
		symbol = urs_need(strndup(
			urs_runtime_function_name(object, start, &start) ?: "",
			URS_NAME_MAX));
	if (!symbol || !*symbol || !is_intact(names, object))
		return;
	if (origin == FROM_PLT) {
		plain = urs_demangle(symbol);
		function->name = urs_format("%s@plt", plain);
		return;
	}
	urs_elf_function_init(function, &names->symtab, start, symbol);
}

static struct urs_elf_function *function_at(struct urs_names *names,
					    struct urs_object *object,
					    u64 start, enum origin origin)
{
	struct urs_elf_function *function =
		urs_map_get_pointer(&names->by_start, start);

	if (function)
		return function;
	function = urs_new(struct urs_elf_function);
	read_function(names, object, start, origin, function);
	urs_map_set_pointer(&names->by_start, start, function);
	names->memory += urs_elf_function_memory(function);
	return function;
}

static u64 extent_of(struct urs_names *names, struct urs_object *object,
		     const struct urs_code_range *label)
{
	struct urs_elf_function *function =
		function_at(names, object, label->start, FROM_SYMBOLS);

	if (!function->extent)
		function->extent = 1 + urs_function_extent(names->elf,
							   label->start,
							   label->size);
	return function->extent - 1;
}

/*
 * A symbol with no size does not say where its code ends. Unwind info may.
 * Failing that, a full table shows that no other function lies between; in a
 * stripped file, only the instructions do.
 */
static bool find_unsized(struct urs_names *names, struct urs_object *object,
			 u64 address, u64 *start)
{
	const struct urs_code_range *label;
	u64 size;
	bool bounded = urs_find_function_bounds(object, address, start, &size);

	if (!bounded)
		*start = address;
	label = urs_symtab_label(&names->symtab, address, bounded ? *start : 0);
	if (!label)
		return false;
	if (!bounded && !names->symtab.tables[1].count &&
	    address != label->start &&
	    address - label->start >= extent_of(names, object, label))
		return false;
	*start = label->start;
	return true;
}

static const struct urs_elf_function *find_function(struct urs_names *names,
						    struct urs_object *object,
						    u64 address, u64 *start)
{
	static const struct urs_elf_function nameless;
	const struct urs_code_range *range =
		urs_ranges_find(&names->symtab.functions, address);

	if (range)
		*start = range->start;
	else if (urs_runtime_function_name(object, address, start))
		return function_at(names, object, *start, FROM_RUNTIME);
	else if (!find_unsized(names, object, address, start))
		return &nameless;
	return function_at(names, object, *start, FROM_SYMBOLS);
}

/* Returns how many names the runtime's own tables give, which may be none. */
static u32 find_runtime_lines(struct urs_object *object, u64 address,
			      struct urs_name found[URS_INLINE_DEPTH_MAX])
{
	struct urs_source_line lines[URS_INLINE_DEPTH_MAX];
	u32 count = urs_runtime_find_lines(object, address, lines,
					   ARRAY_SIZE(lines));

	for (u32 i = 0; i < count; i++)
		found[i] = (struct urs_name){
			.function = lines[i].function,
			.source = lines[i].file,
			.line = lines[i].line,
			.start_line = lines[i].start_line,
		};
	return count;
}

static u32 find_lines(struct urs_names *names, struct urs_object *object,
		      u64 address, struct urs_name found[URS_INLINE_DEPTH_MAX],
		      u64 *start)
{
	u32 count;

	if (names->no_inline || !is_intact(names, object))
		return 1;
	count = find_runtime_lines(object, address, found);
	if (count || !get_dwarf(names, object))
		return count ?: 1;
	return urs_dwarf_lookup(names->dwarf, address, found, start);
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
		      const char *callee,
		      struct urs_name found[URS_INLINE_DEPTH_MAX],
		      struct urs_symbol *symbol)
{
	const struct urs_elf_function *function;
	struct urs_name *outermost;
	u64 start;

	if (!names->elf)
		return;
	if (urs_plt_find(names->plt, symbol->address, &symbol->start)) {
		found[0].function =
			function_at(names, object, symbol->start, FROM_PLT)
				->name;
		return;
	}
	function =
		find_function(names, object, symbol->address, &symbol->start);
	symbol->folded = function->folded.list.count;
	if (callee && urs_elf_function_choose(function, callee, &names->chosen))
		function = &names->chosen;
	start = symbol->start;
	symbol->nr_names =
		find_lines(names, object, symbol->address, found, &start);
	outermost = &found[symbol->nr_names - 1];
	/* The lines of folded code are those of just one of its functions. */
	if (symbol->folded &&
	    strcmp(outermost->function ?: "", function->name) != 0) {
		symbol->nr_names = 1;
		outermost = found;
		*outermost = (struct urs_name){};
	}
	/* Prefer the symbol's name, so that --no-inline gives the same one. */
	if (function->name) {
		outermost->function = function->name;
		outermost->parameters = function->parameters;
	} else if (outermost->function) {
		symbol->start = start;
	}
	warn_of_damage(names, object);
}

const char *urs_names_callee(struct urs_names *names, struct urs_object *object,
			     u64 return_address)
{
	if (!names->elf || !get_dwarf(names, object) ||
	    !is_intact(names, object))
		return NULL;
	return urs_dwarf_callee(names->dwarf, return_address);
}

u64 urs_names_function_size(struct urs_names *names, struct urs_object *object,
			    u64 start)
{
	const struct urs_code_range *range =
		urs_ranges_find(&names->symtab.functions, start);
	u64 first, size, end = start;

	if (range)
		return range->start + range->size - start;
	if (urs_find_function_bounds(object, start, &first, &size))
		return first + size - start;
	if (!names->symtab.tables[1].count)
		return urs_function_extent(names->elf, start, UINT64_MAX);
	while ((range = urs_symtab_label(&names->symtab, end, 0)) &&
	       range->start == start) {
		range = urs_ranges_find(&names->symtab.labels, end);
		end = range->start + range->size;
	}
	return end - start;
}
