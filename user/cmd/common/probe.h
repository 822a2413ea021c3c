/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_COMMON_PROBE_H
#define URS_COMMON_PROBE_H

#include "cmd/common/session_options.h"

/*
 * Finds @function, which is "FILE:SYMBOL". A FILE without a slash is looked for
 * among the targets' mappings, in the current folder, where the dynamic linker
 * would look, and in PATH. The caller frees *@path.
 */
int urs_probe_resolve(const struct urs_session_options *options,
		      const char *function, char **path, u64 *offset);

#endif
