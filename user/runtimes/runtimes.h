/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_RUNTIMES_RUNTIMES_H
#define URS_RUNTIMES_RUNTIMES_H

#include "object/object.h"
#include "unwind/runtime.h"

struct urs_process_runtime;
struct urs_source_config;

/* Every runtime, and then NULL: the argument for urs_unwinder_new(). */
extern const struct urs_runtime *const urs_runtimes[];
/* The same for those that keep state for each process: at most 8. */
extern const struct urs_process_runtime *const urs_process_runtimes[];

/*
 * Makes a live source give the module the runtimes' programs. @command is the
 * one to be sampled, and ends with NULL; or it is NULL.
 */
void urs_runtimes_configure(struct urs_source_config *config, char **command);

/*
 * The name of the function around an ELF address in a runtime's own table,
 * which survives stripping; or NULL. The text lives as long as the object.
 */
const char *urs_runtime_function_name(struct urs_object *object, u64 address,
				      u64 *start);

/*
 * The functions at an ELF address, with their lines, from the same tables:
 * the innermost inlined one first, the real one last. Returns how many, or 0.
 */
u32 urs_runtime_find_lines(struct urs_object *object, u64 address,
			   struct urs_source_line *lines, u32 max);

#endif
