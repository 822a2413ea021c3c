// SPDX-License-Identifier: GPL-2.0
#include "format/model/markers.h"

#include "format/model/frames.h"
#include "profile/merge.h"
#include "profile/waits/wait.h"

#define MARKED_FLAGS (URS_SAMPLE_GUEST | URS_SAMPLE_KERNEL_CHAIN_CUT)

static u32 marked_flags(const struct urs_profile_sample *sample)
{
	return (sample->flags & MARKED_FLAGS) |
	       (sample->end == URS_END_GUEST ? URS_SAMPLE_GUEST : 0);
}

static u32 insert_before_kernel(struct urs_profile *profile, u32 stack,
				u32 marker)
{
	URS_VEC(u32) kernel = {};

	while (stack) {
		const struct urs_node *node = urs_profile_node(profile, stack);

		if (!(urs_profile_location(profile, node->location)->flags &
		      URS_LOCATION_KERNEL))
			break;
		*urs_vec_push(&kernel) = node->location;
		stack = node->parent;
	}
	stack = urs_profile_push_frame(profile, stack, marker);
	while (kernel.count)
		stack = urs_profile_push_frame(profile, stack,
					       kernel.items[--kernel.count]);
	urs_vec_free(&kernel);
	return stack;
}

static bool needs_markers(const struct urs_profile *profile)
{
	urs_vec_for_each(sample, &profile->samples)
		if (marked_flags(sample))
			return true;
	return false;
}

struct urs_profile *urs_profile_with_markers(const struct urs_profile *profile,
					     enum urs_waker_style wakers)
{
	bool joins = wakers != URS_WAKERS_APART &&
		     urs_profile_has_wakers(profile);
	struct urs_profile *copy;
	u32 guest, cut;

	if (!joins && !needs_markers(profile))
		return NULL;
	copy = urs_profile_new();
	/* This cannot fail: the copy has no more events than the original. */
	urs_profile_merge(copy, profile, 0);
	guest = urs_profile_add_label(copy, "[guest]", 0);
	cut = urs_profile_add_label(copy, "[truncated: kernel call chain]",
				    URS_FRAME_TRUNCATED);
	urs_vec_for_each(sample, &copy->samples) {
		u32 flags = marked_flags(sample);

		if (flags & URS_SAMPLE_KERNEL_CHAIN_CUT)
			sample->stack =
				insert_before_kernel(copy, sample->stack, cut);
		if (flags & URS_SAMPLE_GUEST)
			sample->stack = urs_profile_push_frame(
				copy, sample->stack, guest);
	}
	if (joins)
		urs_profile_join_wakers(copy, wakers);
	return copy;
}
