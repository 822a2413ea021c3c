/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SYMBOLS_KERNEL_RUNNING_H
#define URS_SYMBOLS_KERNEL_RUNNING_H

#include "model/file_ref.h"

/* What the running kernel tells of itself, besides its symbols. */

void urs_running_build_id(struct urs_build_id *id);
/* False if the recording's release or time rules that out. */
bool urs_running_may_be(const struct urs_kernel_ref *recorded);

/* Numbers that change when one is loaded or unloaded. */
u64 urs_running_modules(void);
/* 0 without the privilege to list them. */
u64 urs_running_bpf_programs(void);

#endif
