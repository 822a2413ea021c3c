// SPDX-License-Identifier: GPL-2.0
#include "format/model/markers.h"

#include "format/model/frames.h"
#include "profile/merge.h"

#define MARKED_FLAGS (URS_SAMPLE_GUEST | URS_SAMPLE_KERNEL_CHAIN_CUT)

static u32 marked_flags(const struct urs_profile_sample *sample)
{
	return (sample->flags & MARKED_FLAGS) |
	       (sample->end == URS_END_GUEST ? URS_SAMPLE_GUEST : 0);
}

static u32 add_marker(struct urs_profile *profile, const char *name, u32 flags)
{
	struct urs_file file = { .path = urs_strings_intern(&profile->strings,
							    name) };
	struct urs_function function = {
		.name = file.path,
		.file = urs_table_intern(&profile->files, &file),
	};
	struct urs_location location = {
		.function = urs_table_intern(&profile->functions, &function),
		.flags = flags,
	};

	return urs_table_intern(&profile->locations, &location);
}

static u32 push_frame(struct urs_profile *profile, u32 stack, u32 location)
{
	return urs_table_intern(&profile->nodes,
				&(struct urs_node){ stack, location });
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
	stack = push_frame(profile, stack, marker);
	while (kernel.count)
		stack = push_frame(profile, stack,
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

struct urs_profile *urs_profile_with_markers(const struct urs_profile *profile)
{
	struct urs_profile *copy;
	u32 guest, cut;

	if (!needs_markers(profile))
		return NULL;
	copy = urs_profile_new();
	/* This cannot fail: the copy has no more events than the original. */
	urs_profile_merge(copy, profile, 0);
	guest = add_marker(copy, "[guest]", 0);
	cut = add_marker(copy, "[truncated: kernel call chain]",
			 URS_FRAME_TRUNCATED);
	urs_vec_for_each(sample, &copy->samples) {
		u32 flags = marked_flags(sample);

		if (flags & URS_SAMPLE_KERNEL_CHAIN_CUT)
			sample->stack =
				insert_before_kernel(copy, sample->stack, cut);
		if (flags & URS_SAMPLE_GUEST)
			sample->stack = push_frame(copy, sample->stack, guest);
	}
	return copy;
}
