/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SYMBOLS_SYMBOL_H
#define URS_SYMBOLS_SYMBOL_H

#include "base/types.h"

/* A longer name is left mangled, and truncated to this length. */
#define URS_NAME_MAX 8192
/* Functions that are inlined more deeply are left out. */
#define URS_INLINE_DEPTH_MAX 64

/* One function at an address. */
struct urs_name {
	const char *function; /* demangled; NULL if it has no symbol */
	const char *parameters; /* of a C++ function, or NULL */
	const char *source; /* NULL if not known */
	u32 line;
	u32 start_line; /* where the function is declared, or 0 */
};

/* The functions at an address. Valid until the symbolizer's next call. */
struct urs_symbol {
	/* The object's path, "[kernel.kallsyms]", "[ext4]", "[jit]", ... */
	const char *file;
	/* The ELF address; the run-time one for kernel and JIT code. */
	u64 address;
	/* Where the function starts, also without a symbol; else @address. */
	u64 start;
	/* At least one. Innermost first: all but the last were inlined. */
	const struct urs_name *names;
	u32 nr_names;
	/* Several functions share this code; its caller may tell which it is. */
	bool folded;
	bool guessed; /* the name may be out of date */
};

/* Makes @symbol a nameless one that keeps its names in @names. */
static inline void urs_symbol_init(struct urs_symbol *symbol, const char *file,
				   u64 address, struct urs_name *names)
{
	names[0] = (struct urs_name){};
	*symbol = (struct urs_symbol){
		.file = file,
		.address = address,
		.start = address,
		.names = names,
		.nr_names = 1,
	};
}

#endif
