/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_UNWIND_RUNTIME_H
#define URS_UNWIND_RUNTIME_H

#include "unwind/arch/arch.h"

struct urs_binary;
struct urs_runtime;
struct urs_stack_program;

/* What a runtime has read from one file. Each runtime embeds this. */
struct urs_runtime_file {
	const struct urs_runtime *runtime;
};

/*
 * A language runtime with its own stacks or function tables. user/runtimes has
 * the implementations, and the unwinder's caller passes them in. Addresses are
 * the ELF file's. Any thread may call the lookups.
 */
struct urs_runtime {
	/* Teaches the module to find the runtime's other stacks. */
	void (*add_stack_ops)(struct urs_stack_program *program);

	/* The rest is optional. This gives NULL if @binary holds no code of this runtime. */
	struct urs_runtime_file *(*open)(struct urs_binary *binary);
	void (*close)(struct urs_runtime_file *file);

	/* These return false or NULL for an address in other code. */
	bool (*find_row)(const struct urs_runtime_file *file, u64 address,
			 struct urs_row *row);
	const char *(*find_function)(const struct urs_runtime_file *file,
				     u64 address, u64 *start);
};

#endif
