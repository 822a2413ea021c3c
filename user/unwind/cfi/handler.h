/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_UNWIND_CFI_HANDLER_H
#define URS_UNWIND_CFI_HANDLER_H

#include "unwind/memory.h"

/* Makes libgcc's @row, at the end of a throw, lead to the handler. */
void urs_handler_adapt_row(const struct urs_arch *arch, struct urs_row *row);

/*
 * For a frame of libgcc whose @row has installs_handler: gives the registers
 * with which the handler or cleanup will start, or URS_END_EXCEPTION.
 */
enum urs_end urs_handler_regs(const struct urs_row *row,
			      const struct urs_frame_state *frame, u64 cfa,
			      struct urs_regs *handler);

#endif
