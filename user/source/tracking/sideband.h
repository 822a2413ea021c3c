/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SOURCE_TRACKING_SIDEBAND_H
#define URS_SOURCE_TRACKING_SIDEBAND_H

#include "source/source.h"

/*
 * The changes of a live source: a dummy perf event reports what happens to
 * processes, and /proc shows their state at the start. The event has rings of
 * its own, so that samples cannot fill them.
 */
struct urs_sideband;

/* With @privileged it watches every CPU instead of each of the tasks. */
int urs_sideband_open(const struct urs_source_config *config, bool privileged,
		      int epoll_fd, struct urs_sideband **result);
void urs_sideband_free(struct urs_sideband *sideband);

/*
 * Gives @round the changes up to its time, which must be in the past. Returns
 * whether a CPU has gone offline or come online.
 */
bool urs_sideband_read(struct urs_sideband *sideband, struct urs_round *round);

#endif
