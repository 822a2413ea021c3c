/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_FORMAT_DIFF_BUILDER_H
#define URS_FORMAT_DIFF_BUILDER_H

#include "format/diff/diff.h"

/* Makes a diff from runs, one at a time: it keeps only their distinct stacks. */
struct urs_diff_builder;

/*
 * @before and @after are runs with samples, and decide what is measured. They
 * must still be added. Fails if their events differ, unless @scale is relative.
 * With @warn, it names the events that are not compared.
 */
int urs_diff_builder_new(const struct urs_profile *before,
			 const struct urs_profile *after,
			 enum urs_diff_scale scale, bool warn,
			 struct urs_diff_builder **result);
void urs_diff_builder_free(struct urs_diff_builder *builder);

/* Gives the run's total @weight. Fails if it did not record the side's event. */
int urs_diff_builder_add(struct urs_diff_builder *builder,
			 enum urs_diff_side side, const struct urs_profile *run,
			 u64 *weight);
/* Says that @count runs, slower than all that are added, are left out. */
void urs_diff_builder_leave_out(struct urs_diff_builder *builder,
				enum urs_diff_side side, u32 count);
/* After this the builder can only be freed. */
int urs_diff_builder_finish(struct urs_diff_builder *builder,
			    struct urs_diff *diff);

#endif
