// SPDX-License-Identifier: GPL-2.0
#include "symbols/dwarf/unit.h"

#include <dwarf.h>

#define NESTING_MAX 256

struct scopes {
	URS_VEC(struct urs_scope) all; /* the function itself is the first */
	struct urs_ranges ranges; /* to @all */
	/*
	 * For each range, 1 + the index of the last range that contains its
	 * start, or 0.
	 */
	u32 *outer;
};

struct function {
	Dwarf_Die die;
	struct scopes *scopes;
};

struct urs_dwarf_unit {
	Dwarf_Die root;
	struct urs_die_context context;
	size_t *memory;
	bool searched_everywhere;
	struct urs_ranges ranges; /* to @functions */
	URS_VEC(struct function) functions;
};

/* A pre-order walk of the DIEs below a root. */
struct walk {
	Dwarf_Die path[NESTING_MAX];
	u32 depth;
};

static Dwarf_Die *walk_start(struct walk *walk, Dwarf_Die *root)
{
	walk->depth = 0;
	return dwarf_child(root, walk->path) ? NULL : walk->path;
}

static Dwarf_Die *walk_next(struct walk *walk, bool descend)
{
	Dwarf_Die *die = &walk->path[walk->depth];
	const u8 *last = die->addr;
	Dwarf_Die next;

	if (descend && walk->depth + 1 < NESTING_MAX &&
	    !dwarf_child(die, die + 1))
		return &walk->path[++walk->depth];
	while (dwarf_siblingof(die, &next)) {
		if (!walk->depth)
			return NULL;
		die = &walk->path[--walk->depth];
	}
	*die = next;
	/* Damaged links could lead through the same entries over and over. */
	return (const u8 *)die->addr > last ? die : NULL;
}

static void forget_functions(struct urs_dwarf_unit *unit)
{
	urs_vec_for_each(function, &unit->functions) {
		struct scopes *scopes = function->scopes;

		if (!scopes)
			continue;
		urs_vec_free(&scopes->all);
		urs_vec_free(&scopes->ranges.list);
		free(scopes->outer);
		free(scopes);
	}
	urs_vec_free(&unit->functions);
	urs_vec_free(&unit->ranges.list);
}

/*
 * Nearly all functions are outside types and other functions, so those are
 * searched only with @everywhere.
 */
static void index_functions(struct urs_dwarf_unit *unit, bool everywhere)
{
	struct walk walk;

	forget_functions(unit);
	unit->searched_everywhere = everywhere;
	for (Dwarf_Die *die = walk_start(&walk, &unit->root); die;) {
		int tag = dwarf_tag(die);

		if (tag == DW_TAG_subprogram &&
		    urs_die_ranges(&unit->context, die, &unit->ranges,
				   unit->functions.count))
			*urs_vec_push(&unit->functions) =
				(struct function){ .die = *die };
		die = walk_next(&walk, everywhere || tag == DW_TAG_namespace ||
					       tag == DW_TAG_module);
	}
	urs_ranges_sort(&unit->ranges);
	*unit->memory += unit->functions.capacity * sizeof(struct function) +
			 urs_ranges_memory(&unit->ranges);
}

struct urs_dwarf_unit *urs_dwarf_unit_new(const Dwarf_Die *root,
					  const struct urs_die_context *context,
					  size_t *memory)
{
	struct urs_dwarf_unit *unit = urs_new(struct urs_dwarf_unit);

	unit->root = *root;
	unit->context = *context;
	unit->memory = memory;
	index_functions(unit, false);
	return unit;
}

void urs_dwarf_unit_free(struct urs_dwarf_unit *unit)
{
	if (unit)
		forget_functions(unit);
	free(unit);
}

static u32 add_call(struct scopes *scopes, const Dwarf_Die *die, u32 caller)
{
	struct urs_scope scope = {
		.die = *die,
		.parent = scopes->all.count - caller,
		.depth = scopes->all.items[caller].depth + 1,
	};

	*urs_vec_push(&scopes->all) = scope;
	return scopes->all.count - 1;
}

static void find_calls(const struct urs_dwarf_unit *unit, Dwarf_Die *function,
		       struct scopes *scopes)
{
	u32 callers[NESTING_MAX + 1] = {}; /* by the depth of the walk */
	struct walk walk;

	for (Dwarf_Die *die = walk_start(&walk, function); die;) {
		u32 caller = callers[walk.depth];
		int tag = dwarf_tag(die);

		if (tag == DW_TAG_inlined_subroutine) {
			caller = add_call(scopes, die, caller);
			urs_die_ranges(&unit->context, die, &scopes->ranges,
				       caller);
		}
		callers[walk.depth + 1] = caller;
		die = walk_next(&walk, tag == DW_TAG_inlined_subroutine ||
					       tag == DW_TAG_lexical_block ||
					       tag == DW_TAG_try_block ||
					       tag == DW_TAG_catch_block);
	}
}

static void link_ranges(struct scopes *scopes)
{
	const struct urs_code_range *ranges = scopes->ranges.list.items;

	scopes->outer = urs_alloc(scopes->ranges.list.count + 1, sizeof(u32));
	for (u32 at = 0; at < scopes->ranges.list.count; at++) {
		u32 rank = at;

		while (rank &&
		       !urs_range_contains(&ranges[rank - 1], ranges[at].start))
			rank = scopes->outer[rank - 1];
		scopes->outer[at] = rank;
	}
}

static struct scopes *index_scopes(const struct urs_dwarf_unit *unit,
				   Dwarf_Die *function)
{
	struct scopes *scopes = urs_new(struct scopes);

	*urs_vec_push(&scopes->all) = (struct urs_scope){ .die = *function };
	find_calls(unit, function, scopes);
	urs_ranges_sort(&scopes->ranges);
	link_ranges(scopes);
	*unit->memory += scopes->all.capacity * sizeof(struct urs_scope) +
			 urs_ranges_memory(&scopes->ranges) * 5 / 4;
	return scopes;
}

static struct urs_scope *find_deepest(const struct scopes *scopes, u64 address)
{
	struct urs_scope *deepest = scopes->all.items;

	for (u32 rank = urs_ranges_rank(&scopes->ranges, address); rank;
	     rank = scopes->outer[rank - 1]) {
		const struct urs_code_range *range =
			&scopes->ranges.list.items[rank - 1];
		struct urs_scope *scope = &scopes->all.items[range->value];

		if (urs_range_contains(range, address) &&
		    scope->depth > deepest->depth)
			deepest = scope;
	}
	return deepest;
}

struct urs_scope *urs_dwarf_unit_find(struct urs_dwarf_unit *unit, u64 address,
				      u64 *start)
{
	const struct urs_code_range *range =
		urs_ranges_find(&unit->ranges, address);
	struct function *function;

	if (!range && !unit->searched_everywhere) {
		index_functions(unit, true);
		range = urs_ranges_find(&unit->ranges, address);
	}
	if (!range)
		return NULL;
	function = &unit->functions.items[range->value];
	if (!function->scopes)
		function->scopes = index_scopes(unit, &function->die);
	*start = range->start;
	return find_deepest(function->scopes, address);
}

bool urs_dwarf_unit_callee(struct urs_dwarf_unit *unit, u64 return_address,
			   Dwarf_Die *callee)
{
	u64 address;
	struct urs_scope *scope =
		urs_dwarf_unit_find(unit, return_address - 1, &address);
	Dwarf_Attribute origin;
	struct walk walk;

	if (!scope)
		return false;
	while (scope->parent)
		scope -= scope->parent;
	for (Dwarf_Die *die = walk_start(&walk, &scope->die); die;
	     die = walk_next(&walk, true)) {
		int tag = dwarf_tag(die);
		bool is_gnu = tag == DW_TAG_GNU_call_site; /* before DWARF 5 */

		if ((tag == DW_TAG_call_site || is_gnu) &&
		    urs_die_address(&unit->context, die,
				    is_gnu ? DW_AT_low_pc :
					     DW_AT_call_return_pc,
				    &address) &&
		    address == return_address)
			return dwarf_formref_die(
				dwarf_attr(die,
					   is_gnu ? DW_AT_abstract_origin :
						    DW_AT_call_origin,
					   &origin),
				callee);
	}
	return false;
}
