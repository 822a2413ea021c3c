/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_DAEMON_METRICS_METRICS_H
#define URS_DAEMON_METRICS_METRICS_H

#include <stdio.h>

#include "daemon/stats.h"

#define URS_METRICS_TYPE "text/plain; version=0.0.4; charset=utf-8"

/* In Prometheus's text format, with the process's own CPU time and memory. */
void urs_metrics_write(const struct urs_stats *stats, FILE *out);

#endif
