/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_DAEMON_STORE_RETENTION_H
#define URS_DAEMON_STORE_RETENTION_H

#include "daemon/config/config.h"
#include "daemon/stats.h"

/*
 * Deletes the profiles that were written too long ago, then the oldest until
 * the rest fit. The newest is never deleted for its size.
 */
int urs_retention_enforce(const struct urs_config *config,
			  struct urs_stats *stats);

#endif
