// SPDX-License-Identifier: GPL-2.0
#include "format/html/stacks.h"

#include "base/text.h"

void urs_html_stacks_init(struct urs_html_stacks *stacks,
			  const struct urs_profile *profile, bool has_comms)
{
	*stacks = (struct urs_html_stacks){
		.has_comms = has_comms,
		.site_of_location =
			urs_alloc(profile->locations.count, sizeof(u32)),
	};
	urs_frames_init(&stacks->frames, profile, URS_NAMING_FUNCTIONS);
	urs_table_init(&stacks->sites, sizeof(struct urs_html_site));
	urs_table_init_tree(&stacks->nodes);
	urs_table_init(&stacks->list, sizeof(struct urs_html_stack));
}

void urs_html_stacks_free(struct urs_html_stacks *stacks)
{
	urs_frames_free(&stacks->frames);
	urs_table_free(&stacks->sites);
	urs_table_free(&stacks->nodes);
	urs_table_free(&stacks->list);
	urs_map_free(&stacks->hint_of_frame);
	free(stacks->site_of_location);
	urs_map_free(&stacks->node_of_stack);
	urs_vec_free(&stacks->path);
}

static u32 site_of_location(struct urs_html_stacks *stacks, u32 id)
{
	struct urs_frames *frames = &stacks->frames;
	const struct urs_location *location =
		urs_profile_location(frames->profile, id);
	struct urs_html_site site = { .line = location->line };

	if (stacks->site_of_location[id])
		return stacks->site_of_location[id];
	site.frame = urs_frame_of_location(frames, id);
	/* The path stays as it is, since the file may have to be opened. */
	site.source = urs_strings_intern(&frames->text,
					 urs_profile_text(frames->profile,
							  location->source));
	stacks->site_of_location[id] = urs_table_intern(&stacks->sites, &site);
	return stacks->site_of_location[id];
}

static u32 child(struct urs_html_stacks *stacks, u32 parent, u32 site)
{
	return urs_table_intern(&stacks->nodes,
				&(struct urs_edge){ parent, site });
}

/* For a frame that stands for no code, and so has no line. */
static u32 label_child(struct urs_html_stacks *stacks, u32 parent, u32 frame)
{
	struct urs_html_site site = { .frame = frame };

	return child(stacks, parent, urs_table_intern(&stacks->sites, &site));
}

static u32 frame_of_end(struct urs_html_stacks *stacks, unsigned int end)
{
	u32 frame = urs_frame_of_end(&stacks->frames, end);
	const char *remedy = urs_end_describe(end)->remedy;

	if (remedy)
		urs_map_set(&stacks->hint_of_frame, frame,
			    urs_strings_intern(&stacks->frames.text, remedy));
	return frame;
}

/* Visits each of the profile's nodes once for each base, however deep. */
static u32 leaf_node(struct urs_html_stacks *stacks, u32 base, u32 stack)
{
	const struct urs_profile *profile = stacks->frames.profile;
	u64 key = (u64)base << 32;
	u32 node = 0;

	for (; stack; stack = urs_profile_node(profile, stack)->parent) {
		node = urs_map_get(&stacks->node_of_stack, key | stack);
		if (node)
			break;
		*urs_vec_push(&stacks->path) = stack;
	}
	node = node ?: base;
	while (stacks->path.count) {
		u32 location;

		stack = stacks->path.items[--stacks->path.count];
		location = urs_profile_node(profile, stack)->location;
		node = child(stacks, node, site_of_location(stacks, location));
		urs_map_set(&stacks->node_of_stack, key | stack, node);
	}
	return node;
}

u32 urs_html_stacks_add(struct urs_html_stacks *stacks,
			const struct urs_profile_sample *sample, u32 series)
{
	struct urs_html_stack stack = { .series = series };
	u32 base = 0;

	if (stacks->has_comms)
		base = label_child(stacks, 0,
				   urs_frame_of_thread(&stacks->frames,
						       sample->thread, false));
	if (!urs_end_is_complete(sample->end)) {
		stack.cut = frame_of_end(stacks, sample->end);
		base = label_child(stacks, base, stack.cut);
	}
	stack.node = leaf_node(stacks, base, sample->stack);
	return urs_table_intern(&stacks->list, &stack);
}
