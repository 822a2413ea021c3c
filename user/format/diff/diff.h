/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_FORMAT_DIFF_DIFF_H
#define URS_FORMAT_DIFF_DIFF_H

#include "format/format.h"
#include "format/model/measure.h"

enum urs_diff_side {
	URS_DIFF_BEFORE,
	URS_DIFF_AFTER,
	URS_DIFF_SIDES
};

/*
 * Two profiles merged into one. Functions are matched by name, since a rebuild
 * changes their addresses. Weights are time or events, never counts of samples, so
 * the rates of sampling do not matter.
 */
struct urs_diff {
	struct urs_profile *profile;
	struct urs_measure sides[URS_DIFF_SIDES];
	bool relative; /* the first side is scaled to the total of the second */
	bool has_waits;
};

/* Fails if a side is empty, or if the units differ and not @relative. */
int urs_diff_init(struct urs_diff *diff, const struct urs_profile *before,
		  const struct urs_profile *after, bool relative);
void urs_diff_free(struct urs_diff *diff);

/* Ranks functions by the change in their self weight, or in their total. */
void urs_write_diff_table(const struct urs_diff *diff,
			  const struct urs_format_options *options,
			  bool by_total, FILE *out);

#endif
