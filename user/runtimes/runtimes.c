// SPDX-License-Identifier: GPL-2.0
#include "runtimes/runtimes.h"

#include "runtimes/go/go.h"
#include "unwind/binary.h"

const struct urs_runtime *const urs_runtimes[] = { &urs_go_runtime, NULL };

static const struct urs_runtime_file *file_of(struct urs_object *object)
{
	struct urs_binary *binary = urs_binary_of(object);

	return binary ? urs_binary_runtime(binary, urs_runtimes) : NULL;
}

const char *urs_runtime_function_name(struct urs_object *object, u64 address,
				      u64 *start)
{
	const struct urs_runtime_file *file = file_of(object);

	return file ? file->runtime->find_function(file, address, start) : NULL;
}
