/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SYMBOLS_KERNEL_RUNNING_H
#define URS_SYMBOLS_KERNEL_RUNNING_H

#include "model/file_ref.h"

/* Facts about the running kernel, other than its symbols. */

void urs_running_build_id(struct urs_build_id *id);
/* False if the recording's kernel release or time rules out this boot. */
bool urs_running_matches(const struct urs_kernel_ref *recorded);

/* A hash that changes when a module is loaded or unloaded. */
u64 urs_running_modules_hash(void);
/* The same for BPF programs; 0 without the privilege to list them. */
u64 urs_running_bpf_hash(void);

#endif
