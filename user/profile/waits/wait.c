// SPDX-License-Identifier: GPL-2.0
#include "profile/waits/wait.h"

static bool is_single(const struct urs_profile_sample *sample)
{
	return !sample->repeats && !(sample->flags & URS_SAMPLE_LOST);
}

unsigned int urs_wait_at(const struct urs_profile *profile, size_t index,
			 u64 *length)
{
	const struct urs_profile_sample *first = &profile->samples.items[index];
	const struct urs_profile_sample *next = first + 1;

	if (!urs_is_wait(profile, first) || !is_single(first))
		return 0;
	*length = urs_wait_part_length(first);
	if (index + 1 == profile->samples.count || !is_single(next) ||
	    !(next->flags & URS_SAMPLE_CONTINUED) ||
	    !(next->flags & URS_SAMPLE_RUNNABLE) ||
	    next->thread != first->thread || next->event != first->event ||
	    next->time != first->time + *length)
		return 1;
	*length += urs_wait_part_length(next);
	return 2;
}

bool urs_profile_has_wakers(const struct urs_profile *profile)
{
	urs_vec_for_each(sample, &profile->samples)
		if (sample->waker_thread)
			return true;
	return false;
}

u32 urs_profile_user_stack(const struct urs_profile *profile, u32 stack)
{
	for (;;) {
		const struct urs_node *node = urs_profile_node(profile, stack);

		if (!(urs_profile_location(profile, node->location)->flags &
		      URS_LOCATION_KERNEL))
			return stack;
		stack = node->parent;
	}
}
