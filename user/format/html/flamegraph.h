/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_FORMAT_HTML_FLAMEGRAPH_H
#define URS_FORMAT_HTML_FLAMEGRAPH_H

#include "format/diff/diff.h"
#include "format/format.h"

/* As urs_write_flamegraph(), coloured and ranked by what changed. */
void urs_write_diff_flamegraph(const struct urs_diff *diff,
			       const struct urs_format_options *options,
			       FILE *out);

#endif
