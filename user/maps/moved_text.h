/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_MAPS_MOVED_TEXT_H
#define URS_MAPS_MOVED_TEXT_H

#include "base/vec.h"
#include "maps/space.h"

/*
 * Servers get their code onto huge pages by mapping an anonymous copy over it.
 * The addresses and bytes stay the same, so the file still describes the code.
 * These functions tell such a copy from JIT code.
 */

/* Each mapping holds a reference to its object. */
struct urs_moved_text {
	URS_VEC(struct urs_mapping) mappings;
};

/*
 * Finds the parts of files in @space that stay valid although @anonymous
 * replaces them. @pid is 0 if the process's memory is out of reach; then only
 * @executable, which cannot have been unloaded, is taken to be moved.
 */
void urs_moved_text_find(const struct urs_space *space,
			 const struct urs_mapping *anonymous, u32 pid,
			 const struct urs_object *executable,
			 struct urs_moved_text *moved);
/* For a process that may have moved its code before we attached to it. */
void urs_moved_text_scan(struct urs_objects *objects, u32 pid,
			 struct urs_moved_text *moved);
void urs_moved_text_free(struct urs_moved_text *moved);

#endif
