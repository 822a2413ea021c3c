/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_FORMAT_EXPORT_PPROF_H
#define URS_FORMAT_EXPORT_PPROF_H

#include <stdio.h>

#include "format/export/totals.h"

/*
 * Writes @part as gzipped pprof for Pyroscope. A sample gets at most
 * @max_labels labels, the most useful ones.
 */
void urs_pprof_write_part(const struct urs_totals *totals,
			  struct urs_totals_part *part, size_t max_labels,
			  FILE *out);

#endif
