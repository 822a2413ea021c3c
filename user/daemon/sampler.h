/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_DAEMON_SAMPLER_H
#define URS_DAEMON_SAMPLER_H

#include "collect/collector.h"
#include "daemon/config/config.h"
#include "daemon/stats.h"

/* One session of the source, cut into profiles. All zeroes is a closed one. */
struct urs_sampler {
	struct urs_source *source;
	struct urs_collector *collector;
	struct urs_profile *profile;

	/* How much of @profile is in the statistics. */
	size_t counted_samples;
	struct urs_counters counted;
};

/* Starts the session, which may need privileges, but no thread yet. */
int urs_sampler_open(struct urs_sampler *sampler,
		     const struct urs_config *config);
int urs_sampler_start(struct urs_sampler *sampler,
		      const struct urs_config *config);
void urs_sampler_close(struct urs_sampler *sampler);

/* Adds the next samples to the profile. Returns as urs_collector_step(). */
int urs_sampler_step(struct urs_sampler *sampler, struct urs_stats *stats,
		     int timeout_ms);
/* Ends the session, and adds the remaining samples to the profile. */
int urs_sampler_drain(struct urs_sampler *sampler, struct urs_stats *stats);

/* Whether the profile must be cut early, to bound the daemon's memory. */
bool urs_sampler_is_full(const struct urs_sampler *sampler);
/* Returns the profile, for the caller to free, and starts the next one. */
struct urs_profile *urs_sampler_cut(struct urs_sampler *sampler,
				    struct urs_stats *stats);

#endif
