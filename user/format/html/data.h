/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_FORMAT_HTML_DATA_H
#define URS_FORMAT_HTML_DATA_H

#include "format/diff/diff.h"
#include "format/html/rows.h"
#include "format/html/stacks.h"

/* A profile as the page gets it. page/model/load.js describes the format. */
struct urs_html_data {
	const struct urs_profile *profile;
	const struct urs_diff *diff; /* NULL, or what holds @profile */
	struct urs_measures measures;
	struct urs_html_stacks stacks;
	struct urs_html_rows rows;
	u64 origin; /* the time on the samples' clock that the page calls 0 */
};

void urs_html_data_init(struct urs_html_data *data,
			const struct urs_profile *profile,
			const struct urs_diff *diff);
void urs_html_data_free(struct urs_html_data *data);

/* Both are safe to put inside a script element. */
void urs_html_data_write_json(struct urs_html_data *data,
			      const struct urs_format_options *options,
			      FILE *out);
void urs_html_data_write_columns(const struct urs_html_data *data, FILE *out);

#endif
