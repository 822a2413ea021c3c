/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_PROFILE_MERGE_H
#define URS_PROFILE_MERGE_H

#include "profile/profile.h"

/* What to leave out. Stacks that differ in nothing else become one. */
enum urs_merge_flags {
	/* The frames of inlined functions, and source files and lines. */
	URS_MERGE_NO_INLINE = 1 << 0,
	URS_MERGE_NO_LINES = 1 << 1,
	URS_MERGE_NO_ADDRESSES = 1 << 2, /* within functions */
	URS_MERGE_NO_CPUS = 1 << 3,
	URS_MERGE_NO_TASK_IDS = 1 << 4,
	URS_MERGE_NO_CGROUPS = 1 << 5, /* with units and containers */
};

/*
 * Adds the samples of @from, the stacks that they use and its counters to
 * @into. Times move to the clock of the first profile, so merge the oldest
 * first. Fails if there would be more than 255 kinds of event.
 */
int urs_profile_merge(struct urs_profile *into, const struct urs_profile *from,
		      unsigned int flags);

#endif
