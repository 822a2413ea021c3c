/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_CMD_UREGSAMPLE_ANNOTATE_PRINT_H
#define URS_CMD_UREGSAMPLE_ANNOTATE_PRINT_H

#include "cmd/uregsample/annotate/sources.h"
#include "cmd/uregsample/annotate/tally.h"
#include "format/text/printer.h"

/*
 * Prints the hottest lines of @function, and then its instructions under their
 * source lines. @whole is the function's own tally.
 */
void urs_print_annotated(const struct urs_printer *printer,
			 const struct urs_node_weights *weights,
			 struct urs_source_files *sources, u32 function,
			 struct urs_tally whole);

#endif
