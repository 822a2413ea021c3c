/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SYMBOLS_KERNEL_KERNEL_H
#define URS_SYMBOLS_KERNEL_KERNEL_H

#include "model/file_ref.h"
#include "symbols/kernel/kallsyms.h"

/* The names of a kernel: the running one, or that of a recording. */
struct urs_kernel;

struct urs_kernel *urs_kernel_new(const struct urs_kernel_ref *ref);
void urs_kernel_free(struct urs_kernel *kernel);

/* The symbol is valid until the next call. */
bool urs_kernel_find(struct urs_kernel *kernel, u64 address,
		     struct urs_kernel_symbol *symbol);
/* Makes the next lookup check for changed modules and BPF programs. */
void urs_kernel_refresh(struct urs_kernel *kernel);

#endif
