/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SYMBOLS_KERNEL_CACHE_H
#define URS_SYMBOLS_KERNEL_CACHE_H

#include "model/file_ref.h"
#include "symbols/kernel/kallsyms.h"

/*
 * A kernel takes longer to print its symbols than we take to read most
 * recordings. So the user's cache folder keeps a copy for each build.
 */

/* Ours, or else that of perf record. The kernel may have been elsewhere. */
bool urs_kernel_cache_read(const struct urs_build_id *id,
			   struct urs_kallsyms *kallsyms);
/* Leaves out modules, and where the kernel is. Failing is harmless. */
void urs_kernel_cache_write(const struct urs_build_id *id,
			    const struct urs_kallsyms *kallsyms);

#endif
