/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_UNWIND_CFI_APPLY_H
#define URS_UNWIND_CFI_APPLY_H

#include "unwind/cfi/expression.h"
#include "unwind/row.h"

/*
 * Computes the registers of @frame's caller by the rules of @row. It fails only
 * for the stack pointer and the return address: other registers become unknown.
 */
enum urs_end urs_row_apply(const struct urs_row *row,
			   const struct urs_frame_state *frame,
			   struct urs_regs *caller);

#endif
