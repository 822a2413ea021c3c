/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_FORMAT_DIFF_DIFF_H
#define URS_FORMAT_DIFF_DIFF_H

#include <math.h>

#include "format/format.h"
#include "format/model/measure.h"

enum urs_diff_side {
	URS_DIFF_BEFORE,
	URS_DIFF_AFTER,
	URS_DIFF_SIDES
};

/* What the weights of a side's runs are divided by. */
enum urs_diff_scale {
	URS_DIFF_PER_RUN,
	URS_DIFF_PER_SECOND,
	/* By the side's total. Both sides then get the total of a run after. */
	URS_DIFF_RELATIVE,
};

struct urs_diff_change {
	double weight[URS_DIFF_SIDES];
	double margin; /* chance can explain a difference up to this size */
};

struct urs_diff_function {
	struct urs_diff_change self;
	struct urs_diff_change total;
	bool guessed; /* in some of the samples */
};

/*
 * The runs before and after a change, merged into one profile with an event for
 * each side. Functions are matched by name, since a rebuild changes their
 * addresses. Weights are time or events, never counts of samples, so the rates
 * of sampling do not matter. All weights are scaled already.
 */
struct urs_diff {
	struct urs_profile *profile;
	struct urs_measure sides[URS_DIFF_SIDES];
	u32 nr_runs[URS_DIFF_SIDES];
	bool only_fastest; /* slower runs were left out */
	enum urs_diff_scale scale;
	char *description; /* of the scale, for people; NULL for two plain runs */
	struct urs_diff_change whole;
	struct urs_diff_function *functions; /* by their ids in @profile */
};

/* Makes @diff's description. */
char *urs_diff_describe(const struct urs_diff *diff);
void urs_diff_free(struct urs_diff *diff);

static inline double urs_diff_growth(const struct urs_diff_change *change)
{
	return change->weight[URS_DIFF_AFTER] - change->weight[URS_DIFF_BEFORE];
}

static inline bool urs_diff_is_chance(const struct urs_diff_change *change)
{
	return fabs(urs_diff_growth(change)) <= change->margin;
}

#endif
