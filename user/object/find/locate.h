/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_OBJECT_FIND_LOCATE_H
#define URS_OBJECT_FIND_LOCATE_H

#include "model/file_ref.h"
#include "object/io/image.h"

/*
 * These find the exact file that was mapped. They return -ESTALE if another
 * file has taken its path.
 */
int urs_locate_file(const struct urs_file_ref *file, struct urs_image **image);
int urs_locate_vdso(const struct urs_file_ref *file, struct urs_image **image);

/*
 * Returns the path in perf's cache of an "elf", "debug", "vdso" or "kallsyms"
 * file, or NULL. The caller frees it.
 */
char *urs_perf_cache_path(const struct urs_build_id *id, const char *kind);
/* Returns that file from perf's cache if its build ID matches, or NULL. */
struct urs_image *urs_locate_cached(const struct urs_build_id *id,
				    const char *kind);

bool urs_file_is_vdso(const struct urs_file_ref *file);
/* Whether it is the vDSO of a 32-bit process, which has the same name. */
bool urs_file_is_compat_vdso(const struct urs_file_ref *file);

#endif
