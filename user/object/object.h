/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_OBJECT_OBJECT_H
#define URS_OBJECT_OBJECT_H

#include "model/file_ref.h"

/*
 * An object is one ELF file, or a vDSO, shared by every process that maps
 * it. It stays usable after the file is deleted or replaced. A file that
 * cannot be found, or is not the one that was mapped, still has an object:
 * one with a path and no content.
 *
 * Everything here may be called from any thread.
 */
struct urs_object;
struct urs_objects;

struct urs_objects *urs_objects_new(void);
/* Every reference must have been dropped. */
void urs_objects_free(struct urs_objects *objects);

/*
 * Returns a reference, never NULL. It gets hold of the file at once, while
 * the process may still be there, but reads it only when asked to. Objects
 * without a reference are cached within a bound.
 */
struct urs_object *urs_objects_get(struct urs_objects *objects,
				   const struct urs_file_ref *file);
struct urs_object *urs_object_ref(struct urs_object *object);
void urs_object_unref(struct urs_object *object);

/* Counts up from 1 and is never reused, so it can key a cache. */
u32 urs_object_id(const struct urs_object *object);
const char *urs_object_path(const struct urs_object *object);
const struct urs_build_id *urs_object_build_id(struct urs_object *object);

/* Whether it is memory that a JIT has filled, such as a memfd, and not ELF. */
bool urs_object_is_jit(const struct urs_object *object);

/* The ELF address of the code at a file offset. */
int urs_object_address(struct urs_object *object, u64 offset, u64 *address);

#endif
