// SPDX-License-Identifier: GPL-2.0
#include "heap/returns.h"

#include "heap/functions.h"
#include "unwind/function.h"

/* Of one file. jemalloc, the largest, needs a tenth of this. */
#define INSTRUCTIONS_MAX 200000

void urs_return_search_decode(const struct urs_return_search *search,
			      u64 address, struct urs_instruction *instruction)
{
	struct urs_bytes code = urs_binary_segment(search->binary, address);

	urs_decode(search->binary->arch, &code, address, instruction);
}

/* Zeroes if neither unwind information nor a symbol tells. */
static struct urs_range function_around(struct urs_return_search *search,
					u64 address)
{
	u64 start, size;

	if (urs_find_function_bounds(search->binary->object, address, &start,
				     &size))
		return (struct urs_range){ start, start + size };
	return urs_binary_symbol(search->binary, address);
}

static void add_target(struct urs_return_search *search, u64 address)
{
	urs_map_set(&search->targets, address, true);
	*urs_vec_push(&search->pending) = address;
}

/* A file may call its own exports through the PLT. */
static void add_export(struct urs_return_search *search, const char *wanted)
{
	const struct urs_elf_symbols *table = &search->symtab->tables[0];

	for (u32 index = 0; index < table->count; index++) {
		urs_autofree char *name = urs_elf_symbols_name(table, index);
		GElf_Sym symbol;

		urs_elf_symbols_get(table, index, &symbol);
		if (symbol.st_shndx != SHN_UNDEF &&
		    GELF_ST_TYPE(symbol.st_info) == STT_FUNC &&
		    !strcmp(name, wanted))
			add_target(search, symbol.st_value);
	}
}

static void follow_jump(struct urs_return_search *search, u64 address,
			const struct urs_instruction *jump)
{
	u64 stub;
	bool is_stub = urs_plt_find(search->plt, jump->target, &stub);
	urs_autofree char *name =
		is_stub ? urs_plt_target(search->plt, search->symtab, stub) :
			  urs_symtab_name(search->symtab, jump->target);

	/* A probe on a conditional jump would also be hit when it is not taken. */
	if (name && urs_heap_returns_argument(name))
		urs_map_set(&search->returns,
			    jump->flow == URS_FLOW_JUMP ? address :
							  jump->target,
			    URS_RETURN_IN_ARGUMENT);
	else if (!is_stub)
		add_target(search, jump->target);
	else if (name)
		add_export(search, name);
}

/* A jump table may lead anywhere in its function, whose code has no gaps. */
static void add_whole_function(struct urs_return_search *search, u64 address)
{
	struct urs_range function = function_around(search, address);
	struct urs_instruction instruction = { .size = 1 };

	for (u64 at = function.start; at < function.end && instruction.size &&
				      search->pending.count < INSTRUCTIONS_MAX;
	     at += instruction.size) {
		urs_return_search_decode(search, at, &instruction);
		if (!urs_map_get(&search->visited, at))
			*urs_vec_push(&search->pending) = at;
	}
}

/* What follows a call of a function such as abort() is not the caller's code. */
static bool leaves_function(struct urs_return_search *search, u64 address,
			    u64 next)
{
	return function_around(search, address).start !=
	       function_around(search, next).start;
}

/* Returns the address of the instruction that may come next, or 0. */
static u64 visit(struct urs_return_search *search, u64 address)
{
	struct urs_instruction instruction;
	u64 next;

	urs_map_set(&search->visited, address, true);
	urs_return_search_decode(search, address, &instruction);
	next = address + instruction.size;
	switch (instruction.flow) {
	case URS_FLOW_NEXT:
		return next;
	case URS_FLOW_CALL:
		return leaves_function(search, address, next) ? 0 : next;
	case URS_FLOW_BRANCH:
	case URS_FLOW_JUMP:
		follow_jump(search, address, &instruction);
		return instruction.flow == URS_FLOW_BRANCH ? next : 0;
	case URS_FLOW_RETURN:
		urs_map_set(&search->returns, address, URS_RETURN_IN_RESULT);
		return 0;
	case URS_FLOW_COMPUTED:
		add_whole_function(search, address);
		return 0;
	default:
		return 0;
	}
}

void urs_return_search_add(struct urs_return_search *search, u64 function)
{
	add_target(search, function);
	while (search->pending.count) {
		u64 address = search->pending.items[--search->pending.count];

		while (address && !urs_map_get(&search->visited, address) &&
		       search->visited.count < INSTRUCTIONS_MAX)
			address = visit(search, address);
	}
}

void urs_return_search_free(struct urs_return_search *search)
{
	urs_map_free(&search->returns);
	urs_map_free(&search->targets);
	urs_map_free(&search->visited);
	urs_vec_free(&search->pending);
}
