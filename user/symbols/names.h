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

/* Fills in the rest of @symbol from its address, with @found for its names. */
void urs_names_lookup(struct urs_names *names, struct urs_object *object,
		      struct urs_name found[URS_INLINE_DEPTH_MAX],
		      struct urs_symbol *symbol);

/* Estimates the memory in use, in bytes. */
size_t urs_names_memory(const struct urs_names *names);

#endif
