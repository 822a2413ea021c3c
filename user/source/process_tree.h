/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SOURCE_PROCESS_TREE_H
#define URS_SOURCE_PROCESS_TREE_H

#include "base/parse.h"

/*
 * Appends the descendants of the processes @roots to @found. We and our own
 * descendants are left out, unless we are among @roots.
 */
void urs_find_descendants(const struct urs_ids *roots, struct urs_ids *found);
/* Appends the processes of a user, other than ourselves, to @found. */
void urs_find_processes_of(u32 uid, struct urs_ids *found);

#endif
