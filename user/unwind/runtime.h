/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_UNWIND_RUNTIME_H
#define URS_UNWIND_RUNTIME_H

#include "unwind/frame.h"
#include "unwind/memory.h"

struct urs_binary;
struct urs_runtime;
struct urs_stack_program;

/* What a runtime has read from one file. Each runtime embeds this. */
struct urs_runtime_file {
	const struct urs_runtime *runtime;
};

/* A step of a walk that only the runtime can take. */
struct urs_runtime_step {
	u64 address; /* the last frame's instruction, in the file */
	const struct urs_frame_list *frames; /* those found so far */
	/* The runtime may set registers here, for the rules that it gives. */
	struct urs_frame_state *state;
	struct urs_row row; /* the answer */
};

/* A function at an address. The text lives as long as the file. */
struct urs_source_line {
	const char *function;
	const char *file; /* NULL if unknown */
	u32 line;
	u32 start_line; /* of the function's declaration; 0 if unknown */
};

/*
 * A language runtime with its own stacks or function tables. user/runtimes has
 * the implementations, and the unwinder's caller passes them in. Addresses are
 * the ELF file's. Any thread may call the lookups.
 */
struct urs_runtime {
	/* Teaches the module to find the runtime's other stacks. */
	void (*add_stack_ops)(struct urs_stack_program *program);

	/* The rest is optional. This gives NULL if @binary has no such code. */
	struct urs_runtime_file *(*open)(struct urs_binary *binary);
	void (*close)(struct urs_runtime_file *file);

	/* The lookups return false, NULL or 0 for an address in other code. */
	bool (*find_row)(const struct urs_runtime_file *file, u64 ip,
			 bool is_return, struct urs_row *row);
	/* Called for each sample that meets a row of kind URS_ROW_RUNTIME. */
	void (*switch_stack)(const struct urs_runtime_file *file,
			     struct urs_runtime_step *step);
	const char *(*find_function)(const struct urs_runtime_file *file,
				     u64 address, u64 *start);
	u32 (*find_lines)(const struct urs_runtime_file *file, u64 address,
			  struct urs_source_line *lines, u32 max);
};

#endif
