/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SYMBOLS_DWARF_CXX_NAME_H
#define URS_SYMBOLS_DWARF_CXX_NAME_H

#include <elfutils/libdw.h>
#include <stdbool.h>

/*
 * gcc gives no mangled name to an inlined function that is static, a lambda or
 * in an anonymous namespace. These functions spell its name and parameters
 * from the DIEs, as the demangler would. The caller frees the results.
 */

/* Follows a function's DIE to its declaration, which is inside its scopes. */
Dwarf_Die urs_die_declaration(Dwarf_Die *function);
bool urs_die_is_cxx(Dwarf_Die *die);

char *urs_die_qualified_name(Dwarf_Die *declaration);
/* NULL if a type is one that the demangler might spell in another way. */
char *urs_die_parameters(Dwarf_Die *declaration);

#endif
