/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_UNWIND_ANALYZE_ANALYZE_H
#define URS_UNWIND_ANALYZE_ANALYZE_H

#include "unwind/arch/arch.h"

#define URS_ANALYZE_MAX_INSTRUCTIONS 4096
#define URS_ANALYZE_MAX_LOOK_BACK (8 * KIB)

/*
 * Derives a row from the instructions on a path from @ip to a return, or else
 * from the function's entry to @ip. False if no such path is found.
 * @after_call says that @ip is a return address.
 */
bool urs_analyze_row(const struct urs_arch *arch, const struct urs_bytes *code,
		     u64 ip, bool after_call, struct urs_row *row);

/* Whether @address is in the start-up code at @entry, which has no caller. */
bool urs_analyze_is_start_up(const struct urs_arch *arch,
			     const struct urs_bytes *code, u64 entry,
			     u64 address);

#endif
