// SPDX-License-Identifier: GPL-2.0
#include "profile/time_range.h"

/* Returns whether any of the sample is left. */
static bool cut_to_range(const struct urs_profile *profile,
			 struct urs_profile_sample *sample, u64 from, u64 to)
{
	u64 end = urs_add_saturating(sample->time, sample->weight);

	if (urs_profile_event(profile, sample->event)->unit !=
		    URS_UNIT_OFF_CPU_NS ||
	    !sample->weight)
		return sample->time >= from && sample->time < to;
	sample->time = urs_max(sample->time, from);
	end = urs_min(end, to);
	sample->weight = end - sample->time;
	return end > sample->time;
}

void urs_profile_keep_times(struct urs_profile *profile, u64 from, u64 to)
{
	size_t kept = 0;

	urs_vec_for_each(sample, &profile->samples)
		if (cut_to_range(profile, sample, from, to))
			profile->samples.items[kept++] = *sample;
	profile->samples.count = kept;
}
