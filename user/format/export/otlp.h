/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_FORMAT_EXPORT_OTLP_H
#define URS_FORMAT_EXPORT_OTLP_H

#include <stdio.h>

#include "format/export/totals.h"

/* OpenTelemetry's profiles, written as the body of an export request. */

struct urs_otlp_attribute {
	const char *key;
	const char *value;
};

/* Every resource gets @attributes, which win over ours. A NULL key ends them. */
void urs_otlp_write_part(const struct urs_totals *totals,
			 struct urs_totals_part *part,
			 const struct urs_otlp_attribute *attributes,
			 FILE *out);

#endif
