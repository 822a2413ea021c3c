/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_FORMAT_HTML_STACKS_H
#define URS_FORMAT_HTML_STACKS_H

#include "format/model/frames.h"

/* A frame at one line of its source. The texts are those of the frames. */
struct urs_html_site {
	u32 frame;
	u32 source;
	u32 line;
};

/* The same frames are another stack in another series. */
struct urs_html_stack {
	u32 node;
	u32 series; /* see series_of() in data.c */
	u32 cut; /* the frame that says why the stack is truncated, or 0 */
};

/* The distinct stacks of a page. They hold only what some sample refers to. */
struct urs_html_stacks {
	struct urs_frames frames;
	struct urs_table sites;
	struct urs_table nodes; /* a tree whose labels are sites */
	struct urs_table list;
	struct urs_map hint_of_frame; /* a text of the frames */
	bool has_comms;

	u32 *site_of_location;
	struct urs_map node_of_stack; /* by base node and the profile's node */
	URS_VEC(u32) path;
};

/* With @has_comms, each stack starts with a frame for its thread's name. */
void urs_html_stacks_init(struct urs_html_stacks *stacks,
			  const struct urs_profile *profile, bool has_comms);
void urs_html_stacks_free(struct urs_html_stacks *stacks);

/* Returns the id of the sample's stack in @stacks->list. */
u32 urs_html_stacks_add(struct urs_html_stacks *stacks,
			const struct urs_profile_sample *sample, u32 series);

#endif
