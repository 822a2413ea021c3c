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

/* The kernel appends this to the path of a mapped file that is gone. */
#define URS_DELETED " (deleted)"

struct urs_objects *urs_objects_new(void);
/* Every reference to its objects must have been dropped. */
void urs_objects_free(struct urs_objects *objects);

/*
 * Returns a reference, never NULL. The file is opened at once, while the
 * process is likely to exist, and parsed on first use.
 */
struct urs_object *urs_objects_get(struct urs_objects *objects,
				   const struct urs_file_ref *file);
/*
 * The same for the code that is mapped from *@offset of @file. If that is in an
 * embedded ELF file, returns the object of that and makes *@offset relative
 * to it.
 */
struct urs_object *urs_objects_get_mapped(struct urs_objects *objects,
					  const struct urs_file_ref *file,
					  u64 *offset);
/* The ELF file at @base in @outer, with the path "OUTER@0xBASE"; or NULL. */
struct urs_object *urs_object_get_embedded(struct urs_object *outer, u64 base);
struct urs_object *urs_object_ref(struct urs_object *object);
void urs_object_unref(struct urs_object *object);

/* Counts up from 1 and is never reused, so it can key a cache. */
u32 urs_object_id(const struct urs_object *object);
const char *urs_object_path(const struct urs_object *object);

/* Whether only a runtime can name its code: a JIT's memfd, or a .NET image. */
bool urs_object_is_jit(const struct urs_object *object);
/* Whether the search for its file has failed. */
bool urs_object_is_missing(const struct urs_object *object);
/* Whether @path is that of memory, such as a memfd, and not of a disk file. */
bool urs_path_is_shared_memory(const char *path);

#endif
