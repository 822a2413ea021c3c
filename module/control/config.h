/* SPDX-License-Identifier: GPL-2.0 */
/* Checks what a client asks for, and resolves the defaults. */
#ifndef URS_CONFIG_H
#define URS_CONFIG_H

#include <linux/types.h>

#include <uregsample.h>

#include "heap/heap.h"

#define URS_DEFAULT_WAKEUP_MS 100

/* Clears @info, and fills in the part that is the same for every session. */
void urs_config_describe(struct uregsample_info *info);

/*
 * Fills in the session's part of @info, whose ring_count is set, and whose
 * max_rings is the least that will do. The default event stays open: only
 * creating it shows whether there is a PMU.
 */
int urs_config_resolve(const struct uregsample_config *config,
		       struct uregsample_info *info,
		       struct uregsample_error *error);

/* What a ring takes, with its cache. One that is shared also has room for recipes. */
u64 urs_config_ring_memory(const struct uregsample_info *info);

/* The most bytes of all rings and caches, and of a table of blocks. */
static inline u64 urs_config_memory(const struct uregsample_info *info)
{
	return urs_config_ring_memory(info) * info->max_rings +
	       urs_heap_memory(info);
}

#endif /* URS_CONFIG_H */
