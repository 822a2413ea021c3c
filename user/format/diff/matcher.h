/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_FORMAT_DIFF_MATCHER_H
#define URS_FORMAT_DIFF_MATCHER_H

#include "base/map.h"
#include "profile/overloads.h"

/* Copies the stacks of several profiles into one, matching functions by name. */
struct urs_matcher {
	struct urs_profile *into;
	const struct urs_profile *from;
	/* The build IDs that both sides have, as strings of @into. */
	struct urs_map shared_builds;
	/* Apart, or a function with a new signature would pass for an overload. */
	struct urs_overloads overloads_before;
	struct urs_overloads overloads_after;
	struct urs_map function_of_name;
};

/* @before and @after tell which builds are shared and which names overloaded. */
void urs_matcher_init(struct urs_matcher *matcher, struct urs_profile *into,
		      const struct urs_profile *before,
		      const struct urs_profile *after);
void urs_matcher_free(struct urs_matcher *matcher);

/* Returns the new id of each node of @from. The caller frees the array. */
u32 *urs_matcher_copy_nodes(struct urs_matcher *matcher,
			    const struct urs_profile *from);

#endif
