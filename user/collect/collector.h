/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_COLLECT_COLLECTOR_H
#define URS_COLLECT_COLLECTOR_H

#include "collect/options.h"
#include "profile/profile.h"
#include "source/source.h"

/*
 * Runs the stages from a source to a profile. Its own threads read and
 * unwind, so that a slow caller or a large debug file loses no samples. The
 * caller's thread names the frames and fills the profile.
 */
struct urs_collector;

/* Reads @source from now on, until the collector is freed. */
int urs_collector_new(struct urs_source *source,
		      const struct urs_collect_options *options,
		      struct urs_collector **result);
void urs_collector_free(struct urs_collector *collector);

/* Readable when a step would not wait. */
int urs_collector_fd(const struct urs_collector *collector);

/*
 * Adds the next round's samples and counters to @profile, waiting up to
 * @timeout_ms for them (-1: no limit). Returns 1 while there may be more, 0
 * once the source has ended, or -errno.
 */
int urs_collector_step(struct urs_collector *collector,
		       struct urs_profile *profile, int timeout_ms);

/* The next step will be given a new, empty profile. */
void urs_collector_restart(struct urs_collector *collector);

/*
 * A wait enters the profile when it ends. The first round that reaches @time
 * also brings the part so far of each open wait. Replaces the previous time.
 */
void urs_collector_split_waits_at(struct urs_collector *collector, u64 time);

/* The share of a recording that is done, from 0 to 1; 0 if not known. */
double urs_collector_progress(const struct urs_collector *collector);

#endif
