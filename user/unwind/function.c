// SPDX-License-Identifier: GPL-2.0
#include "unwind/function.h"

#include "unwind/binary.h"

bool urs_find_function_bounds(struct urs_object *object, u64 address,
			      u64 *start, u64 *size)
{
	struct urs_binary *binary = urs_binary_of(object);
	const struct urs_cfi *cfi;
	struct urs_fde fde;

	if (!binary || urs_binary_find_fde(binary, address, &cfi, &fde))
		return false;
	*start = fde.start;
	*size = fde.size;
	return true;
}
