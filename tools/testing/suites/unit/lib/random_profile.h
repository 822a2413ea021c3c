/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_TESTING_RANDOM_PROFILE_H
#define URS_TESTING_RANDOM_PROFILE_H

#include "profile/profile.h"

/*
 * Adds @nr_samples samples and new records of every kind, with extreme values
 * and names of any bytes. The same *@seed gives the same ones.
 */
void random_profile_grow(struct urs_profile *profile, unsigned int *seed,
			 unsigned int nr_samples);

/* All that a sample says, without ids. The caller frees it. */
char *describe_sample(const struct urs_profile *profile, size_t index);

#endif
