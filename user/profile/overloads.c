// SPDX-License-Identifier: GPL-2.0
#include "profile/overloads.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

/* Even, unlike the hashes that are stored. */
#define OVERLOADED 2

static u64 hash_text(const struct urs_profile *profile, u32 id)
{
	const char *text = urs_profile_text(profile, id);

	return XXH3_64bits(text, strlen(text)) | 1;
}

void urs_overloads_add(struct urs_overloads *overloads,
		       const struct urs_profile *profile)
{
	for (u32 id = 1; id < profile->functions.count; id++) {
		const struct urs_function *function =
			urs_profile_function(profile, id);
		u64 name, parameters, seen;

		if (!function->parameters)
			continue;
		name = hash_text(profile, function->name);
		parameters = hash_text(profile, function->parameters);
		seen = urs_map_get(&overloads->by_name, name);
		urs_map_set(&overloads->by_name, name,
			    !seen || seen == parameters ? parameters :
							  OVERLOADED);
	}
}

void urs_overloads_free(struct urs_overloads *overloads)
{
	urs_map_free(&overloads->by_name);
}

const char *urs_overloads_suffix(const struct urs_overloads *overloads,
				 const struct urs_profile *profile, u32 id)
{
	const struct urs_function *function = urs_profile_function(profile, id);

	if (!function->parameters ||
	    urs_map_get(&overloads->by_name,
			hash_text(profile, function->name)) != OVERLOADED)
		return "";
	return urs_profile_text(profile, function->parameters);
}
