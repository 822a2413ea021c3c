/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SYMBOLS_NAMES_H
#define URS_SYMBOLS_NAMES_H

#include "object/object.h"
#include "symbols/symbol.h"

/*
 * The symbol tables and DWARF of one object. Holds no reference to the object.
 */
struct urs_names;

/* Never NULL: a file that cannot be read names nothing. */
struct urs_names *urs_names_new(struct urs_object *object, bool no_inline);
void urs_names_free(struct urs_names *names);

/*
 * Fills in the rest of @symbol from its address, with @found for its names.
 * @callee, which may be NULL, chooses among folded functions.
 */
void urs_names_lookup(struct urs_names *names, struct urs_object *object,
		      const char *callee,
		      struct urs_name found[URS_INLINE_DEPTH_MAX],
		      struct urs_symbol *symbol);
/* The symbol that the call before @return_address calls, by DWARF; or NULL. */
const char *urs_names_callee(struct urs_names *names, struct urs_object *object,
			     u64 return_address);
/* The size of the function at @start, or 0 if nothing tells. */
u64 urs_names_function_size(struct urs_names *names, struct urs_object *object,
			    u64 start);

/* Estimates the memory in use, in bytes. */
size_t urs_names_memory(const struct urs_names *names);

#endif
