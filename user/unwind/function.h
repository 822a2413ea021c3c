/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_UNWIND_FUNCTION_H
#define URS_UNWIND_FUNCTION_H

#include "object/object.h"

/*
 * The bounds of the function around an ELF address, from its FDE. False if it
 * has none. Any thread may call this.
 */
bool urs_find_function_bounds(struct urs_object *object, u64 address,
			      u64 *start, u64 *size);

/* The former names, until their callers have switched. */
#define urs_function_bounds(...) (!urs_find_function_bounds(__VA_ARGS__))
#define urs_function_go_name urs_runtime_function_name
const char *urs_runtime_function_name(struct urs_object *object, u64 address,
				      u64 *start);

#endif
