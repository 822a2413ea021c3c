/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_UNWIND_RUNTIME_H
#define URS_UNWIND_RUNTIME_H

#include "unwind/arch/arch.h"

struct urs_binary;
struct urs_runtime;

/* What a runtime has read from one file. Each runtime embeds this. */
struct urs_runtime_file {
	const struct urs_runtime *runtime;
};

/*
 * A language runtime that has its own tables of functions. user/runtimes has
 * the implementations, and the unwinder's caller passes them in. Addresses are
 * the ELF file's. Any thread may call the lookups.
 */
struct urs_runtime {
	/* NULL if @binary holds no code of this runtime. */
	struct urs_runtime_file *(*open)(struct urs_binary *binary);
	void (*close)(struct urs_runtime_file *file);

	/* These return false or NULL for an address in other code. */
	bool (*find_row)(const struct urs_runtime_file *file, u64 address,
			 struct urs_row *row);
	const char *(*find_function)(const struct urs_runtime_file *file,
				     u64 address, u64 *start);
};

#endif
