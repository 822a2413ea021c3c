/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_PROFILE_WAITS_WAIT_H
#define URS_PROFILE_WAITS_WAIT_H

#include "profile/profile.h"

/* How many of the longest single waits a report lists. */
#define URS_LONGEST_WAITS 10

static inline bool urs_is_wait(const struct urs_profile *profile,
			       const struct urs_profile_sample *sample)
{
	return urs_profile_event(profile, sample->event)->unit ==
	       URS_UNIT_OFF_CPU_NS;
}

/* At a lowered rate, one wait has the weight of several. */
static inline u64 urs_wait_part_length(const struct urs_profile_sample *sample)
{
	return sample->weight / (sample->count ?: 1);
}

/*
 * Finds the length of the wait that begins with sample @index: a blocked part is
 * directly followed by its runnable part. Returns the number of its samples, or 0
 * if that is no wait, or a sum of several.
 */
unsigned int urs_wait_at(const struct urs_profile *profile, size_t index,
			 u64 *length);

bool urs_profile_has_wakers(const struct urs_profile *profile);

/* @stack without its kernel frames. */
u32 urs_profile_user_stack(const struct urs_profile *profile, u32 stack);

#endif
