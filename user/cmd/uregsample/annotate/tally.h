/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_CMD_UREGSAMPLE_ANNOTATE_TALLY_H
#define URS_CMD_UREGSAMPLE_ANNOTATE_TALLY_H

#include "format/model/measure.h"

/*
 * The weights of one measure, by node of the profile. Inlined frames have no
 * instructions of their own, so their weight goes to the frame that holds them.
 */
struct urs_node_weights {
	const struct urs_profile *profile;
	u64 *self;
	u64 *total;
};

struct urs_tally {
	u64 self;
	u64 total;
};

void urs_node_weights_init(struct urs_node_weights *weights,
			   const struct urs_profile *profile,
			   const struct urs_measure *measure);
void urs_node_weights_free(struct urs_node_weights *weights);

/*
 * Adds each node's weights to the tally of its location's row. @rows is indexed
 * by location, and row 0 is skipped. A sample counts once in a row's total.
 */
void urs_tally_rows(const struct urs_node_weights *weights, const u32 *rows,
		    struct urs_tally *tallies);

#endif
