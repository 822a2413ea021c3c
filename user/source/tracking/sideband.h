/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SOURCE_TRACKING_SIDEBAND_H
#define URS_SOURCE_TRACKING_SIDEBAND_H

#include "source/perf/rings.h"
#include "source/tracking/change_queue.h"

/*
 * The changes of a live source: a dummy perf event reports what happens to
 * processes, and /proc shows their state at the start. The event has rings of
 * its own, so that samples cannot fill them.
 */
struct urs_sideband;

/* What has been taken out of the rings at one time. */
struct urs_sideband_copy {
	struct urs_change_queue changes;
	u64 lost;
	bool incomplete; /* changes may be missing */
	bool cpus_changed; /* a CPU has gone offline or come online */
};

/*
 * Watches the tasks of @scope, the same as those of the samples' events. If it
 * is NULL, watches every CPU and passes on what concerns @config's targets.
 */
int urs_sideband_open(const struct urs_source_config *config,
		      const struct urs_perf_scope *scope, int epoll_fd,
		      struct urs_sideband **result);
void urs_sideband_free(struct urs_sideband *sideband);

/* Before the first round: what /proc has shown. Free the array, but no paths. */
struct urs_change *
urs_sideband_first_changes(const struct urs_sideband *sideband, size_t *count);

/* For the ring thread. Empties the rings; @time must be in the past. */
void urs_sideband_drain(struct urs_sideband *sideband, u64 time,
			struct urs_sideband_copy *copy);
/*
 * For the source's reader, with each copy in turn. Gives @round the changes up
 * to its time, and empties @copy. It may read /proc, which can block.
 */
void urs_sideband_apply(struct urs_sideband *sideband,
			struct urs_sideband_copy *copy,
			struct urs_round *round);

#endif
