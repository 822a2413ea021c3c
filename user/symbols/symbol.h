/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SYMBOLS_SYMBOL_H
#define URS_SYMBOLS_SYMBOL_H

#include "base/types.h"

/* Functions that are inlined more deeply are left out. */
#define URS_INLINE_DEPTH_MAX 64

/* One function at an address. */
struct urs_name {
	const char *function; /* demangled; NULL if it has no symbol */
	const char *source; /* NULL if not known */
	u32 line;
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
};

#endif
