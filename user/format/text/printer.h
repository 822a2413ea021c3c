/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_FORMAT_TEXT_PRINTER_H
#define URS_FORMAT_TEXT_PRINTER_H

#include "format/format.h"
#include "format/model/sums.h"

/* Prints a text report: a heading, and then a section for each measure. */
struct urs_printer {
	const struct urs_profile *profile;
	const struct urs_format_options *options;
	struct urs_call_tree *tree; /* of the current section */
	FILE *out;
	u32 *leaves; /* each sample's call in @tree, if the layout needs them */
};

typedef int urs_print_section_fn(const struct urs_printer *printer);

/* How a report builds the tree of each section, and prints it. */
struct urs_layout {
	enum urs_naming naming;
	enum urs_grouping grouping;
	const struct urs_sort *sort; /* if set, instead of those two */
	bool needs_leaves;
	urs_print_section_fn *print;
};

/* Prints the heading, and a section for each measure that has samples. */
int urs_print_report(const struct urs_profile *profile,
		     const struct urs_format_options *options,
		     const struct urs_layout *layout, FILE *out);

/* @sum as a percentage of the current section's total. */
double urs_printer_percent(const struct urs_printer *printer, u64 sum);
/* The title for a column of amounts, such as "time". */
const char *urs_printer_amount_title(const struct urs_printer *printer);

/* Says that @count rows of a table were left out, unless that is 0. */
void urs_print_more(const struct urs_printer *printer, size_t count);
/* Prints @sums as a table, cut to the limit and the minimum share. */
void urs_print_sums(const struct urs_printer *printer,
		    const struct urs_sums *sums, const char *heading);
/* Prints @depth levels of @tree (0: all), indented and largest first. */
void urs_print_tree(const struct urs_printer *printer,
		    struct urs_call_tree *tree, u64 depth);

/* Prints the direct callers of @function, and then its call chains. */
void urs_print_callers(const struct urs_printer *printer, u32 function);
/* Prints the section for "record --at": callers and frequent arguments. */
urs_print_section_fn urs_print_calls;

#endif
