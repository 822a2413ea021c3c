/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_FORMAT_MODEL_CALL_TREE_H
#define URS_FORMAT_MODEL_CALL_TREE_H

#include "format/model/frames.h"
#include "format/model/measure.h"
#include "format/model/sort.h"

/*
 * The stacks of one measure as a tree of frames. Call 0 is the root, which
 * has no frame; a parent comes before its children. A stack that is not
 * complete hangs under its "[truncated: ...]" frame.
 */
struct urs_call {
	u32 parent;
	u32 frame;
	u32 first_child; /* 0 if none */
	u32 next_sibling;
	/* Sums of urs_measure_weigh(). */
	u64 self;
	u64 total;
	u64 off_cpu; /* the part of @self that was spent waiting */
	u64 runnable; /* the part of @off_cpu that was spent on the run queue */
};

/* Adds a level of task frames between the root and the stacks. */
enum urs_grouping {
	URS_GROUP_NONE,
	URS_GROUP_BY_COMM,
	URS_GROUP_BY_THREAD,
};

struct urs_call_tree {
	struct urs_frames frames;
	struct urs_measure measure;
	struct urs_sort sort; /* has no keys unless it was built by keys */
	URS_VEC(struct urs_call) calls;
};

/* The cost follows the number of nodes in @profile, not the stacks' depth. */
struct urs_call_tree *urs_call_tree_new(const struct urs_profile *profile,
					const struct urs_measure *measure,
					enum urs_naming naming,
					enum urs_grouping grouping);
/*
 * Like urs_call_tree_new(), and stores each sample's innermost call in @leaves,
 * or 0 for a sample of another measure.
 */
struct urs_call_tree *urs_call_tree_with_leaves(
	const struct urs_profile *profile, const struct urs_measure *measure,
	enum urs_naming naming, enum urs_grouping grouping, u32 *leaves);
/*
 * Builds the tree for --sort: a level of task frames for each task key, and under
 * them the stacks, if there are frame keys. @leaves may be NULL.
 */
struct urs_call_tree *urs_call_tree_by_keys(const struct urs_profile *profile,
					    const struct urs_measure *measure,
					    const struct urs_sort *sort,
					    u32 *leaves);
void urs_call_tree_free(struct urs_call_tree *tree);

static inline bool urs_call_is_task(const struct urs_call_tree *tree, u32 call)
{
	return urs_frame_get(&tree->frames, tree->calls.items[call].frame)
		       ->flags &
	       URS_FRAME_TASK;
}

enum urs_call_order {
	URS_ORDER_BY_NAME,
	URS_ORDER_BY_TOTAL, /* heaviest first */
};

/* Sorts the children of every call. No call changes its id. */
void urs_call_tree_sort(struct urs_call_tree *tree, enum urs_call_order order);

/* The position in a depth-first walk. All zeroes is the root. */
struct urs_walk {
	u32 call;
	u32 depth; /* 1 for the root's children */
};

/* Steps to the next call, skipping children unless @descend. False at the end. */
bool urs_call_tree_walk(const struct urs_call_tree *tree, struct urs_walk *walk,
			bool descend);

#endif
