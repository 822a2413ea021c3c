/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_MODEL_RECIPE_WALK_H
#define URS_MODEL_RECIPE_WALK_H

#include "base/types.h"

/* What a recipe has found in a sample. uregsample.h describes recipes. */

enum urs_recipe_end {
	URS_RECIPE_NONE, /* no recipe has run */
	URS_RECIPE_DONE,
	URS_RECIPE_FULL, /* there was no room for more words */
	URS_RECIPE_STEPS, /* the recipe has used up its steps */
};

/* What a recipe has put out between NAME and END_NAME. */
struct urs_recipe_name {
	const u64 *words;
	u32 count;
	u64 hash; /* of the words, so the same in every ring and process */
};

struct urs_recipe_walk {
	enum urs_recipe_end end;
	const u64 *words; /* a walk that is not done may end within a frame */
	u32 count;
	/* All names that the sample's ring has had, by their number less 1. */
	struct urs_recipe_name *const *names;
	u32 nr_names;
};

/* The name that a word of @walk refers to, or NULL if the sample lacks it. */
static inline const struct urs_recipe_name *
urs_recipe_name(const struct urs_recipe_walk *walk, u64 number)
{
	return number - 1 < walk->nr_names ? walk->names[number - 1] : NULL;
}

#endif
