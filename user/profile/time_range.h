/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_PROFILE_TIME_RANGE_H
#define URS_PROFILE_TIME_RANGE_H

#include "profile/profile.h"

static inline u64 urs_add_saturating(u64 a, u64 b)
{
	return a + b < a ? UINT64_MAX : a + b;
}

/*
 * Drops the samples outside [@from, @to), on the samples' clock. A wait that
 * crosses an edge is cut to the part inside.
 */
void urs_profile_keep_times(struct urs_profile *profile, u64 from, u64 to);

#endif
