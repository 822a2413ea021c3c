/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_DAEMON_METRICS_METRICS_H
#define URS_DAEMON_METRICS_METRICS_H

#include <stdio.h>

#include "daemon/stats.h"

#define URS_METRICS_TYPE "text/plain; version=0.0.4; charset=utf-8"

/* Writes @stats, and our own CPU time and memory, in Prometheus's format. */
void urs_metrics_write(const struct urs_stats *stats, FILE *out);

#endif
