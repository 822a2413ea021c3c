/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_UNWIND_CFI_EXPRESSION_H
#define URS_UNWIND_CFI_EXPRESSION_H

#include "base/cursor.h"
#include "unwind/memory.h"

#define URS_EXPRESSION_MAX_STEPS 1000
#define URS_EXPRESSION_MAX_DEPTH 64

/* Runs a DWARF expression, with *@first on its stack unless that is NULL. */
enum urs_end urs_expression_evaluate(const struct urs_frame_state *frame,
				     struct urs_cursor code, const u64 *first,
				     u64 *result);

#endif
