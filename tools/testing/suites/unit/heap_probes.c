// SPDX-License-Identifier: GPL-2.0
/* Prints the role and the file offset of each probe that --heap puts in a file. */
#include <stdio.h>

#include "base/error.h"
#include "heap/probes.h"

int main(int argc, char **argv)
{
	static const char *const roles[] = { "allocate", "free", "map", "unmap",
					     "return" };
	const struct urs_file_ref file = { .path = argv[argc - 1] };
	struct urs_objects *objects = urs_objects_new();
	struct urs_object *object = urs_objects_get(objects, &file);
	struct urs_heap_probes probes = {};
	int error = urs_heap_probes_find(object, &probes);

	if (error)
		urs_print_error();
	urs_vec_for_each(probe, &probes.list)
		printf("%s %llu\n", roles[probe->role], probe->offset);
	urs_vec_free(&probes.list);
	urs_object_unref(object);
	urs_objects_free(objects);
	return !!error;
}
