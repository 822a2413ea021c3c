/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SYMBOLS_DEMANGLE_H
#define URS_SYMBOLS_DEMANGLE_H

#include "symbols/symbol.h"

static inline bool urs_is_mangled(const char *name)
{
	return name[0] == '_' && (name[1] == 'Z' || name[1] == 'R');
}

/*
 * Returns a C++ or Rust name without its parameters or hash, and any other name
 * unchanged. The caller frees it.
 */
char *urs_demangle(const char *name);
/*
 * Returns what tells a C++ function from its overloads, such as "(int) const",
 * or NULL. The caller frees it.
 */
char *urs_demangle_parameters(const char *name);

#endif
