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

#endif
