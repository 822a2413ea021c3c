/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_UNWIND_ANALYZE_PATH_ROW_H
#define URS_UNWIND_ANALYZE_PATH_ROW_H

#include "unwind/analyze/path.h"

/* Turns a path into a row. Each returns false if the path does not give one. */

/* The row for the start of a path that has reached a return. */
bool urs_path_row_at_return(struct urs_path *path, struct urs_row *row);

/*
 * The row for the end of a path that began at its function's entry. Its CFA is
 * based on the frame pointer if there is one, unless @prefers_sp.
 */
bool urs_path_row_from_entry(struct urs_path *path, bool prefers_sp,
			     struct urs_row *row);

/* Whether @row has the right CFA at the end of a path from the entry. */
bool urs_path_confirms_row(struct urs_path *path, const struct urs_row *row);

#endif
