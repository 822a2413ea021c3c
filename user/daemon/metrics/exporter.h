/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_DAEMON_METRICS_EXPORTER_H
#define URS_DAEMON_METRICS_EXPORTER_H

#include "daemon/config/address.h"
#include "daemon/stats.h"

/* Answers GET /metrics, in a thread of its own. */
struct urs_exporter;

/* Sets *@exporter to NULL if @address is empty. */
int urs_exporter_start(const struct urs_address *address,
		       const struct urs_stats *stats,
		       struct urs_exporter **exporter);
/* @exporter may be NULL. */
void urs_exporter_stop(struct urs_exporter *exporter);

#endif
