/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_PROFILE_OVERLOADS_H
#define URS_PROFILE_OVERLOADS_H

#include "base/map.h"
#include "profile/profile.h"

/*
 * Finds the names that several C++ overloads share. Reports decide this, and
 * not the recording, so that merged or compared profiles agree on each name.
 * All zeroes is an empty set.
 */
struct urs_overloads {
	/* By the hash of a name: that of its parameters, until a second comes. */
	struct urs_map by_name;
};

void urs_overloads_add(struct urs_overloads *overloads,
		       const struct urs_profile *profile);
void urs_overloads_free(struct urs_overloads *overloads);

/* What to append to a function's name: its parameters if need be, else "". */
const char *urs_overloads_suffix(const struct urs_overloads *overloads,
				 const struct urs_profile *profile, u32 id);

#endif
