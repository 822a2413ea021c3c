/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_OBJECT_FIND_LOCATE_H
#define URS_OBJECT_FIND_LOCATE_H

#include "model/file_ref.h"
#include "object/io/image.h"

/*
 * Each finds the very file that was mapped. Otherwise it returns -errno:
 * -ESTALE if there is another file in its place.
 */
int urs_locate_file(const struct urs_file_ref *file, struct urs_image **image);
int urs_locate_vdso(const struct urs_file_ref *file, struct urs_image **image);

/* Where perf record keeps an "elf", "debug", "vdso" or "kallsyms"; or NULL. */
char *urs_perf_cache_path(const struct urs_build_id *id, const char *kind);
/* That file, or NULL. */
struct urs_image *urs_locate_cached(const struct urs_build_id *id,
				    const char *kind);

bool urs_file_is_vdso(const struct urs_file_ref *file);
/* Whether it is the vDSO of a 32-bit process, which has the same name. */
bool urs_file_is_compat_vdso(const struct urs_file_ref *file);

#endif
