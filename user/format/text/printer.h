/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_FORMAT_TEXT_PRINTER_H
#define URS_FORMAT_TEXT_PRINTER_H

#include "format/format.h"
#include "format/model/sums.h"

/* What the reports for people share. Each has a part for each measure. */
struct urs_printer {
	const struct urs_profile *profile;
	const struct urs_format_options *options;
	struct urs_call_tree *tree;
	FILE *out;
};

typedef int urs_printer_fn(const struct urs_printer *printer);

/* Prints the heading, then calls @print for each measure that has samples. */
int urs_printer_run(const struct urs_profile *profile,
		    const struct urs_format_options *options, FILE *out,
		    enum urs_naming naming, enum urs_grouping grouping,
		    urs_printer_fn *print);

/* @sum's share of all that the printer's tree holds. */
double urs_printer_percent(const struct urs_printer *printer, u64 sum);
/* The heading of a column of urs_measure_amount(). */
const char *urs_printer_amount_name(const struct urs_printer *printer);

/* A row for each of @sums, within the limits of the options. */
void urs_printer_sums(const struct urs_printer *printer,
		      const struct urs_sums *sums, const char *heading);
/* @tree, indented and heaviest first, to @depth levels (0: all). */
void urs_printer_tree(const struct urs_printer *printer,
		      struct urs_call_tree *tree, u64 depth);

/* The parts of other reports that a profile of calls shows. */
void urs_printer_callers(const struct urs_printer *printer, u32 function);
urs_printer_fn urs_printer_calls;

#endif
