/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_HEAP_PROBES_H
#define URS_HEAP_PROBES_H

#include <uregsample.h>

#include "base/vec.h"
#include "object/object.h"

struct urs_heap_probes {
	URS_VEC(struct uregsample_probe) list;
};

/*
 * Finds the probes for the allocators in @object, in the order in which they are
 * to be inserted. Most files have none. Fails for an allocator in 32-bit code.
 */
int urs_heap_probes_find(struct urs_object *object,
			 struct urs_heap_probes *probes);

#endif
