/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SYMBOLS_KERNEL_CACHE_H
#define URS_SYMBOLS_KERNEL_CACHE_H

#include "model/file_ref.h"
#include "symbols/kernel/kallsyms.h"

/*
 * A kernel takes longer to print its symbols than we take to read most
 * recordings. So the user's cache folder keeps a copy for each build.
 */

/* Reads our copy, or else perf's. Its addresses may have another base. */
int urs_kernel_cache_read(const struct urs_build_id *id,
			  struct urs_kallsyms *kallsyms);
/* Leaves out modules and the kernel's base address. A failure is ignored. */
void urs_kernel_cache_write(const struct urs_build_id *id,
			    const struct urs_kallsyms *kallsyms);

#endif
