/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_FORMAT_MODEL_SUMS_H
#define URS_FORMAT_MODEL_SUMS_H

#include "format/model/call_tree.h"

/* A sample counts once in a total, however often the function recurses. */
struct urs_sum {
	u32 frame; /* as from urs_frame_function(), in the tree's frames */
	u32 group; /* in a tree by keys: the call of the last task key, or 0 */
	/* Each says whether that holds in any of the samples. */
	bool guessed;
	bool inlined;
	bool called; /* not inlined */
	u64 self;
	u64 total;
	u64 off_cpu; /* the part of @total that was spent waiting */
	u64 runnable; /* the part of @off_cpu that was spent on the run queue */
};

/* Start with all zeroes, and free with urs_vec_free(). */
struct urs_sums {
	URS_VEC(struct urs_sum) list;
};

/*
 * Sums up each function or, in a tree by keys, each combination of values.
 * Sorts by self and then by total, largest first.
 */
void urs_sums_of_functions(const struct urs_call_tree *tree,
			   struct urs_sums *sums);

/*
 * Splits the self and total of @function by its direct callers,
 * largest total first. If it is outermost, its caller is the task's frame,
 * the truncation's frame, or 0.
 */
void urs_sums_of_callers(const struct urs_call_tree *tree,
			 const struct urs_sum *function, struct urs_sums *sums);

/* The value of key @index of a tree by keys. The caller frees it. */
char *urs_sum_value(const struct urs_call_tree *tree, const struct urs_sum *sum,
		    unsigned int index);

/* What follows the function's name in a table, such as " [inlined]", or "". */
const char *urs_sum_marks(const struct urs_sum *sum);

/* For urs_vec_sort(): the largest first. */
int urs_sum_by_total(const void *left, const void *right);

#endif
