/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_COLLECT_UNNAMED_RUNTIMES_H
#define URS_COLLECT_UNNAMED_RUNTIMES_H

#include "profile/profile.h"

#define URS_UNNAMED_RUNTIMES_MAX 15

/*
 * Notices samples in a runtime whose functions have no names, and leaves one
 * line of advice for each such runtime. Start with all zeroes.
 */
struct urs_unnamed_runtimes {
	/* What is known of each of the profile's files and stacks, as bits. */
	URS_VEC(u16) files;
	URS_VEC(u16) stacks;
	u64 samples;
	u64 counts[URS_UNNAMED_RUNTIMES_MAX];
	bool has_names[URS_UNNAMED_RUNTIMES_MAX];
};

/* Looks at the samples of @profile from index @first on. */
void urs_unnamed_runtimes_add(struct urs_unnamed_runtimes *unnamed,
			      const struct urs_profile *profile, size_t first);
/* Gives the advice for the profile so far, and leaves all zeroes. */
void urs_unnamed_runtimes_finish(struct urs_unnamed_runtimes *unnamed);

#endif
