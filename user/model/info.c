// SPDX-License-Identifier: GPL-2.0
#include "model/info.h"

const char *urs_loss_name(enum urs_loss loss)
{
	static const char *const names[URS_LOSS_COUNT] = {
		[URS_LOSS_RING_FULL] = "ring-full",
		[URS_LOSS_BUSY] = "busy",
		[URS_LOSS_OTHER] = "other",
	};

	return names[loss];
}

u64 urs_counters_lost(const struct urs_counters *counters)
{
	u64 total = 0;

	for (int loss = 0; loss < URS_LOSS_COUNT; loss++)
		total += counters->lost[loss];
	return total;
}

void urs_counters_add(struct urs_counters *total,
		      const struct urs_counters *more)
{
	for (int loss = 0; loss < URS_LOSS_COUNT; loss++)
		total->lost[loss] += more->lost[loss];
	total->ring_bytes += more->ring_bytes;
	total->throttles += more->throttles;
	total->throttle_reasons |= more->throttle_reasons;
	total->lost_map_events += more->lost_map_events;
}
