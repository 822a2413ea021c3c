// SPDX-License-Identifier: GPL-2.0
#include "format/model/wakers.h"

#include "format/model/frames.h"
#include "format/model/measure.h"

struct joiner {
	struct urs_profile *profile;
	struct urs_map labels; /* locations, by the waker's name and end */
	struct urs_map
		stacks; /* by the node that they hang under, and the waker's */
	URS_VEC(u32) path;
};

static u32 woken_by(struct joiner *joiner,
		    const struct urs_profile_sample *sample)
{
	struct urs_profile *profile = joiner->profile;
	u32 comm = urs_profile_thread(profile, sample->waker_thread)->comm;
	u32 label = urs_map_get(&joiner->labels, comm);

	if (!label) {
		urs_autofree char *name = urs_format(
			"[woken by %s]",
			comm ? urs_profile_text(profile, comm) : "[unknown]");

		label = urs_profile_add_label(profile, name, URS_FRAME_WAKER);
		urs_map_set(&joiner->labels, comm, label);
	}
	return label;
}

static u32 truncation(struct joiner *joiner, unsigned int end)
{
	u64 key = BIT_ULL(32) | end;
	u32 label = urs_map_get(&joiner->labels, key);

	if (!label) {
		urs_autofree char *name = urs_format(
			"[truncated: %s]", urs_end_describe(end)->text);

		label = urs_profile_add_label(joiner->profile, name,
					      URS_FRAME_WAKER |
						      URS_FRAME_TRUNCATED);
		urs_map_set(&joiner->labels, key, label);
	}
	return label;
}

/* Returns @base with the frames of @stack under it. */
static u32 append(struct joiner *joiner, u32 base, u32 stack)
{
	struct urs_profile *profile = joiner->profile;
	u64 key = (u64)base << 32 | stack;
	u32 joined = urs_map_get(&joiner->stacks, key);

	if (joined)
		return joined;
	for (; stack; stack = urs_profile_node(profile, stack)->parent)
		*urs_vec_push(&joiner->path) =
			urs_profile_node(profile, stack)->location;
	for (joined = base; joiner->path.count; joiner->path.count--) {
		struct urs_location location = *urs_profile_location(
			profile, *urs_vec_last(&joiner->path));

		location.flags |= URS_FRAME_WAKER;
		joined = urs_profile_push_frame(
			profile, joined,
			urs_table_intern(&profile->locations, &location));
	}
	urs_map_set(&joiner->stacks, key, joined);
	return joined;
}

static u32 join(struct joiner *joiner, const struct urs_profile_sample *sample)
{
	u32 stack = urs_profile_push_frame(joiner->profile, sample->stack,
					   woken_by(joiner, sample));

	if (!urs_end_is_complete(sample->waker_end))
		stack = urs_profile_push_frame(joiner->profile, stack,
					       truncation(joiner,
							  sample->waker_end));
	return append(joiner, stack, sample->waker_stack);
}

void urs_profile_join_wakers(struct urs_profile *profile,
			     enum urs_waker_style style)
{
	const struct urs_event_type wakers = {
		urs_strings_intern(&profile->strings, "wakers"),
		URS_UNIT_OFF_CPU_NS
	};
	u32 last = urs_profile_add_label(profile, URS_OFF_CPU_FRAME,
					 URS_FRAME_WAKER);
	size_t count = profile->samples.count;
	struct joiner joiner = { profile };
	u32 event = 0;

	if (style == URS_WAKERS_EVENT)
		event = urs_table_intern(&profile->events, &wakers);
	/* A sample has no room for the id of a 256th event. */
	for (size_t i = 0; i < count && event <= UINT8_MAX; i++) {
		struct urs_profile_sample sample = profile->samples.items[i];

		if (!sample.waker_thread)
			continue;
		sample.stack = join(&joiner, &sample);
		if (style == URS_WAKERS_CLOSED)
			sample.stack = urs_profile_push_frame(
				profile, sample.stack, last);
		if (event) {
			sample.event = event;
			*urs_vec_push(&profile->samples) = sample;
		} else {
			profile->samples.items[i] = sample;
		}
	}
	urs_map_free(&joiner.labels);
	urs_map_free(&joiner.stacks);
	urs_vec_free(&joiner.path);
}
