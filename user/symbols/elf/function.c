// SPDX-License-Identifier: GPL-2.0
#include "symbols/elf/function.h"

#include "symbols/alias.h"
#include "symbols/demangle.h"

static void free_symbols(struct urs_symbol_names *symbols)
{
	urs_vec_for_each(symbol, &symbols->list)
		free(*symbol);
	urs_vec_free(&symbols->list);
}

void urs_elf_function_clear(struct urs_elf_function *function)
{
	free(function->name);
	free(function->parameters);
	free_symbols(&function->folded);
	*function = (struct urs_elf_function){};
}

static void set_name(struct urs_elf_function *function, const char *symbol)
{
	function->name = urs_demangle(symbol);
	function->parameters = urs_demangle_parameters(symbol);
}

/* A constructor has several symbols, which are one function all the same. */
static bool is_same_function(const char *a, const char *b)
{
	struct urs_elf_function first = {}, second = {};
	bool same;

	set_name(&first, a);
	set_name(&second, b);
	same = !strcmp(first.name, second.name) &&
	       !strcmp(first.parameters ?: "", second.parameters ?: "");
	urs_elf_function_clear(&first);
	urs_elf_function_clear(&second);
	return same;
}

void urs_elf_function_init(struct urs_elf_function *function,
			   const struct urs_symtab *symtab, u64 start,
			   const char *best)
{
	struct urs_alternatives alternatives = {};
	bool differ = false;

	set_name(function, best);
	urs_symtab_folded(symtab, start, &function->folded);
	urs_vec_for_each(symbol, &function->folded.list)
		differ = differ ||
			 !is_same_function(*symbol,
					   function->folded.list.items[0]);
	if (!differ) {
		free_symbols(&function->folded);
		return;
	}
	urs_alternatives_add(&alternatives, function->name);
	urs_vec_for_each(symbol, &function->folded.list)
		urs_alternatives_add(&alternatives, urs_demangle(*symbol));
	function->name = urs_alternatives_join(&alternatives);
	free(function->parameters);
	function->parameters = NULL;
}

bool urs_elf_function_choose(const struct urs_elf_function *function,
			     const char *callee,
			     struct urs_elf_function *chosen)
{
	urs_vec_for_each(symbol, &function->folded.list) {
		if (is_same_function(*symbol, callee)) {
			urs_elf_function_clear(chosen);
			set_name(chosen, *symbol);
			return true;
		}
	}
	return false;
}

size_t urs_elf_function_memory(const struct urs_elf_function *function)
{
	size_t size = 2 * sizeof(*function) + strlen(function->name ?: "") +
		      strlen(function->parameters ?: "");

	urs_vec_for_each(symbol, &function->folded.list)
		size += strlen(*symbol) + sizeof(*symbol);
	return size;
}
