/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_FORMAT_EXPORT_OTLP_H
#define URS_FORMAT_EXPORT_OTLP_H

#include "format/export/totals.h"
#include "format/format.h"

/* OpenTelemetry's profiles. What these write is an export request's body. */

struct urs_otlp_attribute {
	const char *key;
	const char *value;
};

urs_format_fn urs_write_otlp;

/* Every resource gets @attributes, which win over ours. A NULL key ends them. */
void urs_otlp_write_part(const struct urs_totals *totals,
			 struct urs_totals_part *part,
			 const struct urs_otlp_attribute *attributes,
			 FILE *out);

#endif
