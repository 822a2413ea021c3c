/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_HEAP_FUNCTIONS_H
#define URS_HEAP_FUNCTIONS_H

#include <uregsample.h>

#include "base/types.h"

/* All that is known of allocators: the names and signatures of their functions. */

struct urs_heap_function {
	const char *name;
	enum uregsample_role role;
	/*
	 * A letter for each argument: address, size, count, old size, result, or
	 * a dash for one that does not matter.
	 */
	const char *arguments;
};

/* The allocator's function that @symbol names, or NULL. */
const struct urs_heap_function *urs_heap_function_find(const char *symbol);

/* Whether @symbol names a function that returns its first argument. */
bool urs_heap_returns_argument(const char *symbol);

/* Whether a function of this name, in this file, is part of an allocator. */
bool urs_heap_is_allocator_code(const char *path, const char *name);

#endif
