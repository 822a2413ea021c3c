// SPDX-License-Identifier: GPL-2.0
#include "cmd/uregsample/annotate/tally.h"

void urs_node_weights_init(struct urs_node_weights *weights,
			   const struct urs_profile *profile,
			   const struct urs_measure *measure)
{
	u64 *self = urs_alloc(profile->nodes.count, sizeof(*self));
	u64 *total = urs_alloc(profile->nodes.count, sizeof(*total));

	urs_vec_for_each(sample, &profile->samples) {
		if (!measure->has_event[sample->event])
			continue;
		self[sample->stack] += urs_measure_weigh(measure, sample);
		total[sample->stack] += urs_measure_weigh(measure, sample);
	}
	for (u32 id = profile->nodes.count - 1; id; id--) {
		const struct urs_node *node = urs_profile_node(profile, id);

		total[node->parent] += total[id];
		if (urs_profile_location(profile, node->location)->flags &
		    URS_LOCATION_INLINED)
			self[node->parent] += self[id];
	}
	*weights = (struct urs_node_weights){ profile, self, total };
}

void urs_node_weights_free(struct urs_node_weights *weights)
{
	free(weights->self);
	free(weights->total);
}

void urs_tally_rows(const struct urs_node_weights *weights, const u32 *rows,
		    struct urs_tally *tallies)
{
	const struct urs_profile *profile = weights->profile;
	const struct urs_node *nodes = urs_profile_node(profile, 0);
	/* By node: its nearest ancestor that has a row. */
	urs_autofree u32 *outer = urs_alloc(profile->nodes.count, sizeof(u32));

	for (u32 id = 1; id < profile->nodes.count; id++) {
		u32 parent = nodes[id].parent, row = rows[nodes[id].location];
		u32 same;

		outer[id] = rows[nodes[parent].location] ? parent :
							   outer[parent];
		if (!row)
			continue;
		for (same = outer[id];
		     same && rows[nodes[same].location] != row;)
			same = outer[same];
		tallies[row].self += weights->self[id];
		if (!same)
			tallies[row].total += weights->total[id];
	}
}
